"""What the commands print: functions from the API's views to lines. Nothing here sends a request.

Everything goes through a `terminal.Screen`, where a part of a line is a text or a (text, style):

    out.say(words.badge(goal.status), "  ", (goal.title, "bold"))
"""
