"""What people do to goals, companies and users, and what they read of them.

    goal_id = await engine.goals.create(company_id, GoalRequest(title="Add numbers"), user)
    await engine.goals.control(goal_id, "pause", user)

`Engine` holds one of each class here. An action checks its input, appends events in the user's
name and returns; a driver does the work that follows. Who may ask is for `api` to decide.
"""
