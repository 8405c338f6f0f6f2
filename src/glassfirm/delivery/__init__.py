"""Bringing a goal's result to the person, and taking it back.

    delivery = await deliver(context, goal.id, goal.commit)
    if delivery.problem:
        ...  # nothing was written, and the problem says why

`deliver`, `undo` and `rebase` are the ways in. A delivery has four stages:

1. `folder` or `branches` works out what to write, and writes nothing.
2. `concerns` finds what the person has to confirm first.
3. `proof` runs the goal's checks, if the result is not the commit that was proven.
4. `transaction` writes it and puts it on record, all or nothing. Its receipt (`receipts`) is what
   `reversal` needs to take it back.
"""
