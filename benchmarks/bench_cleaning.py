"""Are true values left alone, and are slipped decimal points caught?

The communes of Occitanie are official figures with no typing errors, from hamlets to Toulouse.
Each of the 13 departments is cleaned by itself, with default settings and no rules: first as it
is, and then with the decimal point of one value in each field moved by one or two places.
"Caught" means blanked or flagged. The earlier rule blanked every value far from the others.
"""

from harness import Figure

from support.cleaning import slips_caught, true_values_lost

TITLE = "Cleaning"


def measure(quick):
    cells, lost, lost_before = true_values_lost()
    yield Figure(
        "True values blanked", f"{lost} of {cells:,}, against {lost_before} under the earlier rule"
    )
    before, caught, blanked = slips_caught(rounds=1 if quick else 5)
    yield Figure(
        f"Of the {before:,} slips that the earlier rule blanked",
        f"{caught / before:.1%} are caught: {blanked / before:.1%} blanked, and the others flagged",
    )
