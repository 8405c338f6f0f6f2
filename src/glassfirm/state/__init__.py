"""What a stream's events add up to, and what is due next. Pure code with no I/O.

goal = goal.apply(event)    # the fold; `GoalState` and `CompanyState` are frozen
agenda(goal)                # the jobs that are due, and what holds each back
controls.pause(goal)        # the events that a control appends, or a refusal
goal_view(goal, seq)        # what the API shows
"""
