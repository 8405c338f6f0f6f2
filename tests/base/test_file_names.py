import os

from hypothesis import example, given, settings
from hypothesis import strategies as st

from glassfirm.base.file_names import decode, native, portable


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary() | st.text().map(str.encode))
@example("中文".encode("gbk"))
@example("\U0010ff80".encode() + b"\x80")
def test_every_name_can_be_stored_and_leads_back_to_its_file(raw):
    stored = portable(os.fsdecode(raw)).encode().decode()
    assert stored == decode(raw)
    assert os.fsencode(native(stored)) == raw
