"""Clean outliers: errors become NULL, suspects are flagged, and every change is listed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...data.fields import Field, FieldList
from ...data.job import Job
from ...data.numbers import fold
from ...data.table import Table
from ...data.user_table import UserTable
from ...protocol.text import listed, tr
from ...report import colours, styles
from ...report.sheet import Sheet
from ...stats.progress import Progress
from ..result import Result
from .cleaning import Cleaned, Method, clean_field
from .rules import Kind, Rule, read_rules, rules_sheet, write_number
from .settings import CleaningSettings

if TYPE_CHECKING:
    from ...report.document import Report

# So many of the template's names are no coincidence.
_TEMPLATE_HINT_FROM = 8


def run(job: Job[CleaningSettings]) -> Result:
    table, method, rules = job.input, Method(job.settings.method), _given_rules(job)
    cleaned = [
        clean_field(table, name, rules[name], method)
        for name in job.progress.each(job.settings.fields)
    ]
    for field in cleaned:
        _warn_of_doubts(field, rules[field.name] is None, job.progress)
        if job.settings.fill != "none":
            field.fill(job.settings.fill)

    changes = _changes(table, cleaned)
    used = rules_sheet(job.settings.fields, [field.rule for field in cleaned])
    state, to_check = _summary_fields(cleaned)

    def report() -> "Report":
        from .report import cleaning_report

        return cleaning_report(cleaned, method, changes, used)

    return Result(
        report=report,
        replaced=[Field(f.name, table.aliases[f.name], f.result) for f in cleaned],
        fields=[state, to_check],
        style=replace(
            styles.categorical(
                state, levels=_states(), palette=("#d1e5f0", "#f0e442", colours.ORANGE)
            ),
            tip=[state, to_check],
        ),
        values={
            "BLANKED": int(sum(field.blanked.sum() for field in cleaned)),
            "FLAGGED": int(sum(field.flagged.sum() for field in cleaned)),
            "NOMINAL_FIELDS": FieldList([f.name for f in cleaned if f.rule.kind is Kind.NOMINAL]),
        },
        sheets={"CHANGES": changes, "RULES_USED": used},
    )


def _given_rules(job: Job[CleaningSettings]) -> dict[str, Rule | None]:
    """By each field's name or alias. The user's table goes before the template."""

    def matched(table: UserTable) -> dict[str, Rule]:
        rules = read_rules(table)
        found = {
            name: rules.get(fold(name)) or rules.get(fold(job.input.aliases[name]))
            for name in job.settings.fields
        }
        return {name: rule for name, rule in found.items() if rule}

    template = matched(UserTable.template("indicators.csv"))
    given = template if job.settings.template else {}
    if job.settings.rules is not None:
        table = UserTable.of_layer(job.settings.rules)
        if not (own := matched(table)):
            raise table.refusal(tr("It names none of the chosen fields. Check their spelling."))
        given |= own

    inferred = listed(name for name in job.settings.fields if name not in given)
    if job.settings.template or job.settings.rules is not None:
        if inferred:
            job.progress.warn(
                tr("These fields have no rule, so one was inferred: {fields}.", fields=inferred)
            )
    else:
        job.progress.log(tr("No rules were given, so each field's kind was inferred."))
        if len(template) >= _TEMPLATE_HINT_FROM:
            job.progress.warn(
                tr("Many fields match the indicator template. Use it to find more errors.")
            )
    return {name: given.get(name) for name in job.settings.fields}


def _warn_of_doubts(field: Cleaned, inferred: bool, progress: Progress) -> None:
    if field.blanked.mean() > 0.2:
        progress.warn(
            tr(
                "{count} values of “{field}” were blanked. Check its rule and its unit.",
                count=field.blanked.sum(),
                field=field.name,
            )
        )
    if inferred and field.levels is not None:
        progress.log(tr("Field “{field}” holds words, so it stays text.", field=field.name))
    known = field.values[~np.isnan(field.values)]
    if inferred and field.rule.kind is Kind.ORDINAL and np.isin(known, (0, 1)).mean() > 0.95:
        progress.warn(
            tr(
                "Field “{field}” is nearly all 0 or 1, and its other values were kept. "
                "If they are errors, give it a binary rule.",
                field=field.name,
            )
        )


def _changes(table: Table, cleaned: Sequence[Cleaned]) -> Sheet:
    entries = [
        (field, row) for field in cleaned for row in np.flatnonzero(field.reasons != "").tolist()
    ]
    # Errors first, then suspects: coding or filling can add an entry for every row.
    entries.sort(key=lambda entry: -2 * entry[0].blanked[entry[1]] - entry[0].flagged[entry[1]])
    results = {field.name: field.result for field in cleaned}

    def text(value: str | float | None) -> str:
        if isinstance(value, str):
            return value
        return "" if value is None or np.isnan(value) else write_number(value)

    return Sheet.of(
        [
            Field("feature", tr("Feature id"), table.ids[[row for _, row in entries]]),
            Field("field", tr("Field"), [field.name for field, _ in entries]),
            Field("original", tr("Original text"), [text(f.cells[row]) for f, row in entries]),
            Field("reason", tr("Reason"), [field.reasons[row] for field, row in entries]),
            Field("action", tr("Action"), [_action(field, row) for field, row in entries]),
            Field("value", tr("Value now"), [text(results[f.name][row]) for f, row in entries]),
        ]
    )


def _action(field: Cleaned, row: int) -> str:
    if field.blanked[row]:
        return tr("blanked, then filled") if field.filled[row] else tr("blanked")
    if field.filled[row]:
        return tr("filled")
    return tr("flagged") if field.flagged[row] else tr("coded as a number")


def _states() -> list[str]:
    return [tr("No problem found"), tr("Suspect value kept"), tr("Value blanked")]


def _summary_fields(cleaned: Sequence[Cleaned]) -> tuple[Field, Field]:
    grades = np.array([2 * field.blanked + field.flagged for field in cleaned]).T
    names = np.array([field.name for field in cleaned])
    return (
        Field(
            "cleaning", tr("Result of cleaning"), np.array(_states(), object)[grades.max(axis=1)]
        ),
        Field("to_check", tr("Fields to check"), [listed(names[g > 0]) or None for g in grades]),
    )
