"""Run `relex` in this process."""

import pytest

from modeling_relex.cli import main


def relex_command(capsys, *arguments, status=0):
    """What the command printed, after checking its exit status."""
    capsys.readouterr()
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    output = capsys.readouterr()
    assert stop.value.code == status, output.err
    return output
