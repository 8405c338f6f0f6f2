"""Bringing a goal's result to the person: into their folder, or as a branch in their repository.

`deliver` is the way in:

    delivery = await deliver_accepted(workspace, goal)
    if delivery.problem:
        ...  # nothing was written, and the problem says what the person can do

`folder` merges the changes into the folder as it is now, all or nothing. `branches` makes one
commit, whose text comes from `commit_message`, and touches neither the folder nor its branch.
"""
