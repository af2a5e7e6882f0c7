"""QGIS's proxy settings, as the variables that pip reads."""

from __future__ import annotations

from urllib.parse import quote, urlsplit

from qgis.core import QgsApplication, QgsAuthMethodConfig, QgsSettings

from ...settlementlab.protocol.errors import Refusal
from ...settlementlab.protocol.text import tr


def proxy_variables() -> dict[str, str]:
    settings = QgsSettings()
    settings.beginGroup("proxy")
    host, kind = settings.value("proxyHost", "", str), settings.value("proxyType", "", str)
    # DefaultProxy means the system's, which pip finds by itself.
    if not settings.value("proxyEnabled", False, bool) or not host or kind == "DefaultProxy":
        return {}
    if kind == "Socks5Proxy":
        raise Refusal(
            tr(
                "The installer cannot use a SOCKS proxy. Choose an HTTP proxy under Settings > "
                "Options > Network, or install from a folder of wheels."
            )
        )
    user, password = settings.value("proxyUser", "", str), settings.value("proxyPassword", "", str)
    stored = settings.value("authcfg", "", str)
    if stored:
        config = QgsAuthMethodConfig()
        QgsApplication.authManager().loadAuthenticationConfig(stored, config, True)
        user, password = config.config("username"), config.config("password")
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    port = settings.value("proxyPort", "", str)
    address = f"http://{login}{host.split('://')[-1].rstrip('/')}" + (f":{port}" if port else "")
    variables = {"http_proxy": address, "https_proxy": address}
    excluded = settings.value("noProxyUrls", [], list)
    direct = [urlsplit(url).hostname or url for url in excluded if url]
    return {**variables, "no_proxy": ",".join(direct)} if direct else variables
