"""What an agent does in one attempt: ask its model, run the tools that it calls, and go on.

    transcript = Transcript(recorded_events)
    ending = await Loop(host, transcript, tools, picture, mask).run()

`transcript` folds an attempt's events into its conversation, and `loop` chooses each step from
that alone. `compaction` keeps it within the model's window, and `progress` notices a stall.
`outside` does the same work with another coding agent's program. The host is the engine.
"""
