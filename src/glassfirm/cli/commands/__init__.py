"""The commands, with one module for each feature.

A command is a function whose parameters are its options (its docstring becomes its help):

    @asynchronous
    async def show(goal: GoalId = None) -> None:
        async with connect() as api:
            out.say((await api.goal(goal)).title)

Register it on its group's `app`, or list it in `cli.app.COMMANDS`.
"""
