"""Tools: the only way in which an agent reads or changes anything.

A `Tool` is a name, a description, a record of arguments and a function that gives a `Result`:

    async def shout(call: Question) -> Result:
        return Result(call.question.upper())

    Tool("shout", "Say it louder.", Question, shout)

A tool raises `Invalid` for whatever the agent should hear and correct. The file tools and those of
MCP servers are complete here. For the rest, this package has the arguments and the work, and
`engine.attempt` connects them to a goal.
"""
