"""Output to a console or pipe that cannot hold every script, as on Windows."""

import io
import json
import sys

import pytest


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_other_scripts_are_escaped_and_json_stays_whole(cli, monkeypatch, tmp_path, encoding):
    table = tmp_path / "東京.csv"
    table.write_text(
        "面積,Łódź,price\n" + "".join(f"{n},a{n % 3},{n}000\n" for n in range(40, 99, 3)), "utf-8"
    )

    def printed(*arguments):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2))
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", out)
            patch.setattr(sys, "stderr", err)
            code = cli("inspect", table, *arguments).code
        return code, *(stream.buffer.getvalue().decode(encoding) for stream in (out, err))

    code, out, _ = printed()
    assert (code, "\\u9762\\u7a4d" in out) == (0, True)
    assert json.loads(printed("--json")[1])["files"] == ["東京.csv"]
    code, _, err = printed("--price", "価格")
    assert (code, "no column '\\u4fa1\\u683c'" in err) == (2, True)
