"""How the control room copes with a long journal and a fast one, and what its first load weighs.

    python -m benchmarks.web

It drives Chromium against a real server. A script plays the model, and streams so that each chunk
becomes an event. The browser shares the machine with the server, and draws without a GPU.
"""

import json
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from datetime import datetime

from playwright.sync_api import Browser, Page
from rich.console import Console
from rich.table import Table

from benchmarks.controls import Figure
from glassfirm.models.stream import BATCH_SECONDS
from tests.cast import ADD, CODER, DONE, cast, turns, write
from tests.firm import TOKEN, Firm, Goal
from tests.model_server import Call, ModelServer, Raw, Request
from tests.web.browsing import build, chromium, tab

EVENTS, TURNS = 100_000, 50
RATE, SECONDS = 200, 10

SCROLL = """async (list) => {
  const frame = () => new Promise(requestAnimationFrame);
  const times = [await frame()];
  while (times.length < 300) {
    list.scrollTop -= 120;
    times.push(await frame());
  }
  return times.slice(1).map((time, index) => time - times[index]);
}"""
SENT = """[false, true].map((api) => performance.getEntries()
  .filter(({ name }) => name.includes("/api/") === api)
  .reduce((sum, entry) => sum + (entry.transferSize ?? 0), 0))"""
WATCH = """(counter) => {
  window.drawn = [];
  new MutationObserver(() => {
    const seq = Number(counter.dataset.seq);
    requestAnimationFrame(() => setTimeout(() => drawn.push([seq, Date.now()])));
  }).observe(counter, { attributes: true });
}"""


class Paced(list[str]):
    """Chunks that the model server gets `RATE` times a second."""

    def __iter__(self) -> Iterator[str]:
        began = time.monotonic()
        for number, chunk in enumerate(super().__iter__()):
            time.sleep(max(0, began + number / RATE - time.monotonic()))
            yield chunk


class Lingering(list[str]):
    """Chunks whose last comes late: text that is still unsent when a reply ends makes no event."""

    def __iter__(self) -> Iterator[str]:
        yield "".join(self[:-1])
        time.sleep(3 * BATCH_SECONDS)
        yield self[-1]


def chunks(events: int, then: Call) -> list[str]:
    # A change between thinking and text ends a batch, and so makes an event.
    deltas: list[object] = [{("reasoning_content", "content")[n % 2]: "so "} for n in range(events)]
    function = {"name": then.name, "arguments": then.arguments}
    deltas.append({"tool_calls": [{"index": 0, "id": "call", "function": function}]})
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": "stop"}]
    return [f"data: {json.dumps({'choices': [{'index': 0} | each]})}\n\n" for each in choices]


def new_page(browser: Browser) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900}, locale="en-US")
    page.set_default_timeout(120_000)
    return page


def address(goal: Goal) -> str:
    """With every event listed."""
    return f"{goal.firm.url}{goal.path}?tab=events&level=debug#token={TOKEN}"


def long_journal(firm: Firm, browser: Browser) -> Iterator[Figure]:
    def coder(request: Request) -> object:
        if firm.get(f"/goals/{request.goal}")["seq"] >= EVENTS:
            return [write("add.py", ADD), DONE]
        note = write(f"notes/{request.turn}.txt", f"{request.turn}\n")
        return Raw(Lingering(chunks(EVENTS // TURNS, note)))

    firm.play(org_coder=coder)
    goal = firm.goal(graph=CODER, quick=True, budget={"tokens": 10**9})
    count = goal.rests("completed")["seq"]
    firm.restart()  # so that nothing of the goal is in memory

    page = new_page(browser)
    began = time.monotonic()
    page.goto(address(goal))
    for part in ("[data-node]", ".transcript .call", f".event:has-text('#{count}')"):
        page.locator(part).first.wait_for(state="attached")
    took = 1000 * (time.monotonic() - began)
    yield Figure(f"Open a goal of {count:,} events, all caches cold", took, "ms", at_most=2000)

    app, journal = page.evaluate(SENT)
    yield Figure("The app in that load, with its fonts", app / 1000, "kB", at_most=500)
    yield Figure("The goal's data in that load", journal / 1000, "kB")

    frames = page.locator(".events").evaluate(SCROLL)
    yield Figure("Scroll its events", 1000 / statistics.mean(frames), "frames/s", at_least=50)

    began = time.monotonic()
    page.get_by_label("Keyword").fill("notes/27.txt")
    page.locator(".event", has_text="notes/27.txt").first.wait_for()
    yield Figure("Filter them by a keyword", 1000 * (time.monotonic() - began), "ms")

    began = time.monotonic()
    tab(page, "Statistics").get_by_text("write_file").wait_for()
    yield Figure("Open its statistics", 1000 * (time.monotonic() - began), "ms")
    page.close()


def fast_journal(firm: Firm, browser: Browser) -> Iterator[Figure]:
    watching = threading.Event()
    stream = Raw(Paced(chunks(RATE * SECONDS, write("add.py", ADD))))
    firm.play(org_coder=turns(lambda _: watching.wait() and stream, DONE))
    goal = firm.goal(graph=CODER, quick=True)
    page = new_page(browser)
    page.goto(address(goal))
    page.locator("[data-agent=org-coder] .transcript").wait_for()
    page.locator("[data-seq]").evaluate(WATCH)
    since = goal.view()["seq"]
    watching.set()
    last = goal.rests("completed")["seq"]
    page.wait_for_function(f"() => drawn.at(-1)[0] === {last}")

    drawn = page.evaluate("drawn")
    streamed = [event for event in goal.events("model.streamed") if event["seq"] > since]
    times = [1000 * datetime.fromisoformat(event["at"]).timestamp() for event in streamed]
    lags = [
        next(when for seq, when in drawn if seq >= event["seq"]) - at
        for event, at in zip(streamed, times, strict=True)
    ]
    rate = 1000 * len(times) / (times[-1] - times[0])
    what = f"From journal to screen at {rate:.0f} events/s"
    yield Figure(f"{what}, median", statistics.median(lags), "ms")
    yield Figure(f"{what}, p95", statistics.quantiles(lags, n=20)[-1], "ms", at_most=250)


def main() -> None:
    program = shutil.which("chromium")
    if program is None:
        raise SystemExit("This needs the system package chromium.")
    build()
    table = Table("Measure", "Result", "Target", "", caption="A script played the model.")
    with tempfile.TemporaryDirectory() as root, ModelServer(cast()) as model:
        firm = Firm(root, model, fresh=True).start()
        try:
            with chromium(program) as browser:
                for measure in (long_journal, fast_journal):
                    for figure in measure(firm, browser):
                        table.add_row(*figure.row())
        finally:
            firm.kill()
    Console(width=100).print(table)


if __name__ == "__main__":
    main()
