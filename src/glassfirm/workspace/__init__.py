"""A company's git repository, and the copies of a person's folder that agents work in.

    repository = Repository(path)
    base = await repository.snapshot(folder)
    await repository.checkout(base, copy)
    commit = await repository.commit(copy, base, "Add a test")

The person's folder and their own repository are only read here; `delivery` writes to them. Use
`confined` for any file in a copy, since a command may have put a link in its place.
"""
