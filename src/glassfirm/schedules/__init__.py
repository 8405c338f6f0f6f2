"""Goals and probes at set times.

`service.Schedules` saves, pauses and deletes a company's schedules, and runs them when they are
due. A tick is one of a schedule's times (`cron`), for which DBOS wakes us (`clock`). A run
(`tick`) opens the schedule's goal. If there is a probe, which is a command of the admin's
(`probes`), it does so only when that fails, and `apply` later puts the approved fix into effect.
"""
