"""Reading the web, from public addresses only.

text = await page_text(await fetch(address("https://example.com"), settings.web))
"""
