"""The address of a Dask scheduler, under Settings > Options > Processing > Providers."""

from qgis.core import QgsProcessingProvider, QgsSettings

from ..settlementlab.protocol.text import tr

NAME = "SETTLEMENT_LAB_SCHEDULER"
KEY = f"Processing/Configuration/{NAME}"


def scheduler_address() -> str:
    return str(QgsSettings().value(KEY, "", str))


def show_setting(provider: QgsProcessingProvider) -> None:
    from processing.core.ProcessingConfig import ProcessingConfig, Setting

    label = tr("Dask scheduler (if given, the data of fits is sent there)")
    setting = Setting(provider.name(), NAME, label, "")
    setting.read()
    ProcessingConfig.settingIcons[provider.name()] = provider.icon()
    ProcessingConfig.addSetting(setting)


def hide_setting() -> None:
    from processing.core.ProcessingConfig import ProcessingConfig

    ProcessingConfig.settings.pop(NAME, None)
