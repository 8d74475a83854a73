"""Colours by name, and the style sheet made from them."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from trident_core.domain.assets import asset_path


@dataclass(frozen=True)
class Theme:
    """`levels` is one ordered ramp. Indicator is grey, never green: it does not mean safe."""

    window: str
    surface: str
    text: str
    muted: str
    line: str
    control_line: str
    accent: str
    on_accent: str
    selected: str
    evidence: str
    suggested_evidence: str
    risk: str
    protective: str
    alert: str
    notice: str
    levels: tuple[str, str, str, str]
    on_levels: tuple[str, str, str, str]

    def level(self, level: int | None) -> QColor:
        """A post with no level takes the accent, which is no part of the ramp."""
        return QColor(self.accent if level is None or level < 0 else self.levels[level])


LIGHT = Theme(
    window="#f3f4f6",
    surface="#ffffff",
    text="#1d232b",
    muted="#59626e",
    line="#dcdfe4",
    control_line="#8a929d",
    accent="#245ea8",
    on_accent="#ffffff",
    selected="#e3edfa",
    evidence="#fbdc84",
    suggested_evidence="#fdf1cc",
    risk="#6a4a86",
    protective="#16646f",
    alert="#a8231b",
    notice="#fdf4dc",
    levels=("#a9b0ba", "#e0a526", "#c2461b", "#6e1a5c"),
    on_levels=("#14181d", "#14181d", "#ffffff", "#ffffff"),
)
DARK = Theme(
    window="#16191e",
    surface="#1f242b",
    text="#e6e9ed",
    muted="#a3acb8",
    line="#343b45",
    control_line="#717b88",
    accent="#86b6f5",
    on_accent="#10151c",
    selected="#283a52",
    evidence="#6e5612",
    suggested_evidence="#433a1e",
    risk="#c9aee6",
    protective="#7fd0da",
    alert="#ff9d94",
    notice="#3a331d",
    levels=("#8d96a2", "#f0d06a", "#f28c4b", "#dd62b4"),
    on_levels=("#10151c",) * 4,
)
_current = LIGHT


def current() -> Theme:
    return _current


def apply_theme(choice: str) -> None:
    global _current
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if choice == "dark" or (choice == "system" and system_dark) else LIGHT
    if theme is _current and app.styleSheet():
        return
    _current = theme

    palette, role = QPalette(QColor(theme.window)), QPalette.ColorRole
    for colour, roles in (
        (theme.window, (role.Window, role.AlternateBase)),
        (theme.surface, (role.Base, role.Button, role.ToolTipBase)),
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.muted, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.control_line))
    app.setPalette(palette)
    sheet = Template(asset_path("style.qss").read_text("utf-8"))
    app.setStyleSheet(sheet.substitute(asdict(theme), icons=asset_path("icons").as_posix()))
