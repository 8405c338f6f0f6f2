"""A client of the API, as a library: it prints nothing and handles no signal.

    from glassfirm.client.api import connect

    async with connect() as api:
        goal = await api.goal()  # the latest one
        async for event in api.events(f"/goals/{goal.id}", since=goal.seq):
            ...

`api` has the requests, `goals` creates, follows and stops a goal, and `link` finds a server or
starts one in this process. Such a server runs only the goals that are created, resumed or
followed with `connect(work=True)`. A refusal is raised as one of `base.errors`, and silence
as `Lost`.
"""
