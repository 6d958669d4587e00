import pytest


@pytest.fixture
def put(tmp_path):
    """Write text or bytes under the test's folder, and return the path."""

    def write(name, content=b""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(
    params=[
        pytest.param(lambda text: text, id="clean"),
        pytest.param(lambda text: text.replace("\n", "\r\n"), id="crlf"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="cr"),
        pytest.param(lambda text: "\ufeff" + text, id="bom"),
        pytest.param(lambda text: "\n" + text.replace("\n", "\n  \n"), id="blank lines"),
        pytest.param(lambda text: " " + text.replace("\n", " \n  "), id="spaces"),
        pytest.param(lambda text: text.rstrip(), id="no final newline"),
    ]
)
def resave(request):
    """A change that editors make to any text file."""
    return request.param
