from pathlib import Path


def test_a_backup_has_everything_and_a_copy_to_share_only_the_present(owl, workspace):
    Path("more.csv").write_text("text,label\nWrite to kim@example.org,billing\nA withdrawn text,billing\n")
    owl("add", workspace, "more.csv")
    owl("remove", workspace, "billing", "--example", "A withdrawn text")
    found = []
    for command, name, *options in ("backup", "a.owl"), ("share", "b.owl"), ("share", "c.owl", "--masked"):
        assert owl(command, workspace, name, *options).code == 0
        found.append([words in Path(name).read_bytes() for words in (b"withdrawn", b"kim@", b"Write to")])
    assert found == [[True, True, True], [False, True, True], [False, False, True]]
    assert "exists already" in owl("share", workspace, workspace).err
