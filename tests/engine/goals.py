"""The shortest goal there is, for tests that are about something else."""

from tests.cast import ADD, DONE, write

ADDS = 'test "$(python3 add.py 2 3)" = 5'
BUILD = [write("add.py", ADD), DONE]


def quick(firm, company=None, **fields):
    return firm.goal(company, graph=None, quick=True, checks=[ADDS], **fields)
