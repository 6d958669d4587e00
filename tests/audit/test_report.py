import html
import json
import re
import shutil
import subprocess

import pytest

from landsure import audit

NAME = "<img src=x onerror=alert(1)>\"'&$title.jpg"

# Opens the report in a frame, works its controls, and leaves what it saw in its own text.
DRIVER = """<!doctype html><iframe src="out/report.html"></iframe><pre id="seen"></pre><script>
onload = () => {
  const page = frames[0].document;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const look = (id, value) => {
    if (id) {
      page.getElementById(id).value = value;
      page.getElementById(id).dispatchEvent(new Event("input", { bubbles: true }));
    }
    return {
      names: all(".name").map((name) => name.textContent),
      widths: all("img").map((image) => image.naturalWidth),
      count: page.getElementById("count").textContent,
      bars: all("#histogram rect title").map((title) => +title.textContent.split(" ")[1]),
      marks: all("figure g:not(.other) circle").length,
    };
  };
  const views = [look(), look("threshold", 0.5), look("landmark", "nose")];
  const cells = all("td").map((cell) => cell.textContent);
  document.getElementById("seen").textContent = JSON.stringify([...views, cells]);
};
</script>"""


def test_report_in_a_browser(make_dataset, astronaut_points, tmp_path, rows):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if browser is None:
        pytest.skip("needs Chromium")
    bad_nose = astronaut_points.copy()
    bad_nose[2] += 20
    faces = [(NAME, astronaut_points), ("far.jpg", astronaut_points + 25), ("nose.jpg", bad_nose)]
    dataset = make_dataset([*faces, ("lost" + NAME, astronaut_points)])
    summary = audit.run(dataset, tmp_path / "out")
    assert not re.search(r"""(src|href)=["'](?!data:)|url\(""", summary.report.read_text("utf-8"))

    (tmp_path / "driver.html").write_text(DRIVER)
    options = [
        *("--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        *(f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"),
    ]
    command = [browser, *options, (tmp_path / "driver.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    seen = html.unescape(re.search('<pre id="seen">(.*?)</pre>', page)[1])
    everything, below, nose, cells = json.loads(seen)

    scored = [row for row in rows(summary.results) if not row["reason"]]
    assert everything["names"] == [row["image"] for row in scored] == ["far.jpg", "nose.jpg", NAME]
    assert everything["widths"] == [192] * 3
    assert (sum(everything["bars"]), everything["marks"]) == (4, 21)
    assert everything["count"] == "Showing 3 of 4 such faces"
    assert below["names"] == [row["image"] for row in scored if float(row["confidence"]) < 0.5]
    noses = {row["image"] for row in scored if float(row["nose_confidence"]) < 0.5}
    assert set(nose["names"]) == noses != set(below["names"])
    assert (sum(nose["bars"]), nose["marks"]) == (3, len(noses))
    assert cells == ["lost" + NAME, "the image was not found"]
