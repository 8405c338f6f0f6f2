import asyncio
import threading

from glassfirm.models.slots import Slots
from tests.model_server import ModelServer
from tests.models.asking import Asker, talk


def test_priority_then_arrival_and_a_full_model_holds_up_no_other():
    async def main():
        slots, order = Slots(2), []

        async def use(label, model="other", priority=0):
            async with slots.taken(model, 1 if model == "narrow" else None, priority):
                order.append(label)

        async with slots.taken("narrow", 1, 0):
            async with slots.taken("other", None, 0):
                narrow = asyncio.create_task(use("narrow", "narrow", 9))
                labels = [("first", 0), ("gone", 5), ("second", 0), ("urgent", 1), ("late", 3)]
                tasks = {label: asyncio.create_task(use(label, priority=p)) for label, p in labels}
                await asyncio.sleep(0)
                assert not order
                tasks["gone"].cancel()
                await asyncio.wait([tasks["gone"]])
            tasks["late"].cancel()  # It has just been given the slot, and must pass it on.
            await asyncio.wait(tasks.values())
        await narrow
        return order

    assert asyncio.run(main()) == ["urgent", "first", "second", "narrow"]


def test_calls_run_together_up_to_the_limit():
    together, lock, running, most = threading.Barrier(3), threading.Lock(), 0, 0

    def answer(request):
        nonlocal running, most
        with lock:
            running += 1
            most = max(most, running)
        together.wait(30)
        with lock:
            running -= 1
        return "Hi"

    async def work(models):
        await asyncio.gather(*(models.reply("small", talk(), lambda _: None) for _ in range(12)))

    with ModelServer(answer) as server:
        Asker(server, max_model_calls=3).run(work)
    assert most == 3
