"""For tests of the plugins' numbers or tagged lines, which are the profile `dsh`."""


def on_dsh(workspace):
    settings = workspace / "vagus.toml"
    before = settings.read_text() if settings.exists() else ""
    settings.write_text(f'profile = "dsh"\n{before}')
    return workspace
