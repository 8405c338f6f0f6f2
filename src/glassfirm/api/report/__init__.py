"""A goal and its evidence, as one HTML file that needs no server.

    html = page.render(await data.gather(engine, goal), "en")

`data` reads the journal and the files, within `limits`. `page` fills the templates with that, and
with the words of the reader's `language`.
"""
