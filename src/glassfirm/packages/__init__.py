"""Companies as packages in the open Agent Companies format, `agentcompanies/v1`.

`service.Packages` is the way in:

    company_id = await packages.import_(zip_bytes, name=None, dir=None, owner="admin")
    slug, zip_bytes = await packages.export(company_id)

An import reads the zip into memory (`archive`), sorts its files (`layout`), and turns them into a
company's files and first events (`importing`). What it cannot use is told to the person in
`notes`. `exporting` goes the other way.
"""
