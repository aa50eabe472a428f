import json
from pathlib import Path


def prodigy(*rows):
    records = (dict(zip(("text", "label", "answer"), row, strict=True)) for row in rows)
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    return "in.jsonl"


def test_a_rejected_row_is_no_right_answer(owl, workspace):
    file = prodigy(
        ("Where is my package?", "billing", "reject"), ("The amount on my bill is wrong", "billing", "accept")
    )
    outcome = owl("evaluate", workspace, file)
    assert "Left out 1 row of in.jsonl: rejected by the annotator (line 1)." in outcome.err
    assert "1 text against 2 classes" in outcome.out
    assert "Wrong class" not in outcome.out


def test_a_file_with_no_accepted_row_is_refused_with_the_reason(owl, workspace):
    file = prodigy(("Where is my package?", "billing", "reject"))
    for command in ("add", "evaluate", "compare"):
        outcome = owl(command, workspace, file, "--label-column", "label")
        assert outcome.code
        assert "rejected by the annotator" in outcome.err
