import pytest
from builders import read_jsonl, read_zip

import medbench


@pytest.mark.parametrize(
    ("download", "folder", "rows"),
    [
        ("v1-examples", "MedBench", 19),
        ("v2", "MedBench", 2337),
        ("v3", "MedBench", 49),
        ("v4/MedBench_LLM", "MedBench_LLM", 1620),
        ("v4/MedBench_Agent", "MedBench_Agent", 420),
    ],
)
def test_the_zip_equals_the_download_but_for_the_answers(real_data, tmp_path, download, folder, rows):
    async def model(prompt):
        return str(len(prompt))

    source = real_data / "official" / download
    result = medbench.run(source, model, tmp_path)
    expected = {
        f"{folder}/{path.name}": [{**one, "answer": str(len(one["question"]))} for one in read_jsonl(path)]
        for path in source.rglob("*.jsonl")
        if path.stem.isascii()
    }
    assert (result.rows, result.submission.name, result.scores) == (rows, f"{folder}.zip", None)
    assert read_zip(result.submission) == expected and result.check.ok
