#!/usr/bin/env python3
"""The report in Chromium: it uses no network, keeps names as text, and shows the numbers of nurd-solve.

Given a study's folder of results, it checks that report's groups and switches instead.
"""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Page, sync_playwright

DATA = Path(os.environ["SHARED"]) / "data/sirv"
GENE = "<script>"
SAMPLES = {"mix1_1": "mix1_1", "mix2_1": "</option><img src=x.png onerror=alert(1)>", "mix3_1": "mix 3 & 'µ'"}
# Text that leaves its figure would be cut off.
CLIPPED = """svgs => svgs.flatMap(svg => [...svg.querySelectorAll("text")].filter(text => {
    const [inner, outer] = [text, svg].map(node => node.getBoundingClientRect());
    return inner.left < outer.left - 2 || inner.right > outer.right + 2 || inner.bottom > outer.bottom + 2;
}).map(text => text.textContent))"""


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def make_report() -> Path:
    annotation = (DATA / "SIRV_C.gtf").read_text()
    Path("genes.gtf").write_text(annotation.replace('"SIRV5"', f'"{GENE}"').replace('"SIRV501"', '"<b>501</b>"'))
    for file, name in SAMPLES.items():
        stream = run("nurd-count", "-a", "genes.gtf", "--sample", name, DATA / f"{file}.bam")
        Path(file).write_text(stream, encoding="utf-8")
    report = Path("report.html").resolve()
    report.write_text(run("nurd-report", "--gene", GENE, *SAMPLES), encoding="utf-8")
    return report


def check_sample(page: Page, index: int, file: str) -> None:
    page.select_option(".picker select", index=index)
    assert page.locator("section.genes:visible h3").all_inner_texts() == [
        f"The genes that the correction moves most in {SAMPLES[file]}"
    ]
    table = csv.DictReader(run("nurd-solve", file).splitlines(), delimiter="\t")
    percentages = {row["transcript_id"]: float(row["IsoPct"]) for row in table}
    drawn = page.locator("section.genes:visible g.isoform").evaluate_all(
        "rows => rows.map(row => [...row.querySelectorAll('text')].map(text => text.textContent))"
    )
    assert len(drawn) > 30 and any(isoform == "<b>501</b>" for isoform, _, _ in drawn)
    for isoform, _, corrected in drawn:
        assert abs(float(corrected) - percentages[isoform]) < 0.051, (file, isoform)
    assert page.locator("svg:visible").evaluate_all(CLIPPED) == []


def check_saving(page: Page) -> None:
    with page.expect_download() as download:
        page.locator("section.genes:visible button.save").first.click()
    saved = ElementTree.parse(download.value.path()).getroot()
    assert saved.tag == "{http://www.w3.org/2000/svg}svg" and GENE in saved.itertext()


def read_table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def check_study(page: Page, results: Path) -> None:
    page.goto((results / "report.html").as_uri())
    groups = {sample: group for sample, group, *_ in map(dict.values, read_table(results / "plan/design"))}
    order = list(groups.values())
    samples = sorted(groups, key=lambda sample: order.index(groups[sample]))
    assert page.locator("#libraries td:first-child").all_inner_texts() == samples
    lines = page.locator("svg[aria-label='Along the transcript'] path.sample")
    colours = lines.evaluate_all("lines => lines.map(line => line.getAttribute('stroke'))")
    assert len(set(zip(colours, map(groups.get, samples)))) == len(set(colours)) == len(set(order))
    assert page.get_by_text("between the groups.").first.is_visible()

    switches = {row["transcript_id"]: row for row in read_table(results / "switches.tsv")}
    best = page.locator("#switches svg").first
    assert next(iter(switches.values()))["gene_id"] in str(best.get_attribute("aria-label"))
    assert best.locator("path.group").count() == len(set(order))
    percentages = {row["transcript_id"]: row for row in read_table(results / "matrices/isoforms.percent.tsv")}
    rows = page.locator("#switches g.usage").all()
    assert len(rows) >= 6
    for row in rows:
        isoform, change, _ = row.locator("text").all_text_contents()
        assert abs(float(change) - float(switches[isoform]["change"])) < 0.051, isoform
        dots = dict(text.rstrip("%").split(": ") for text in row.locator("circle title").all_text_contents())
        assert list(dots) == samples
        assert all(abs(float(dots[sample]) - float(percentages[isoform][sample])) < 0.051 for sample in dots), isoform
    assert page.locator("svg:visible").evaluate_all(CLIPPED) == []


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-quic"])
        if len(sys.argv) > 1:
            return check_study(browser.new_page(offline=True), Path(sys.argv[1]).resolve())
        report = make_report()
        # Without the page's own policy, so that a request that it would block is seen too.
        page = browser.new_context(offline=True, bypass_csp=True).new_page()
        events: list[str] = []
        page.on("request", lambda request: events.append(request.url))
        page.on("dialog", lambda dialog: events.append(dialog.message))
        page.on("pageerror", lambda error: events.append(error.message))
        page.on("console", lambda message: events.append(message.text))
        page.goto(report.as_uri())
        assert page.locator("#libraries td:first-child").all_inner_texts() == list(SAMPLES.values())
        assert (page.locator("script").count(), page.locator("img, svg b").count()) == (1, 0)
        assert page.locator("svg[aria-label='Along the transcript'] path.sample").count() == len(SAMPLES)
        assert page.get_by_text(f"{GENE} in all samples").is_visible()
        assert events == [report.as_uri()], events

        page = browser.new_page(offline=True)
        page.goto(report.as_uri())
        for index, file in enumerate(SAMPLES):
            check_sample(page, index, file)
        check_saving(page)

        page = browser.new_page(offline=True, java_script_enabled=False)
        page.goto(report.as_uri())
        assert page.locator("section.genes:visible").count() == len(SAMPLES)


if __name__ == "__main__":
    main()
