import base64
import io
import json
import shutil
import sys
from hashlib import sha256

import pytest
from builders import cli, exam, jsonl, read_jsonl, read_zip, write
from PIL import Image
from scripted_endpoint import ScriptedEndpoint

import medbench
from medbench import Endpoint, InputError, RunStopped
from medbench.suites import limits
from medbench.suites.answers import load_answers
from medbench.suites.suite import load_suite

QA = "MedBench_VLM_QA"


def picture(colour, kind="PNG", *more):
    first, *rest = (Image.new("RGB", (40, 30), one) for one in (colour, *more))
    data = io.BytesIO()
    first.save(data, kind, **({"save_all": True, "append_images": rest} if rest else {}))
    return data.getvalue()


def asking(*paths):
    return [
        {"question": "图中是什么？", "answer": "", "img_path": path, "other": {"id": 1}} for path in paths
    ]


def put(suite, name, rows):
    (suite / QA / f"{name}.jsonl").write_text(jsonl(rows), encoding="utf-8")


@pytest.fixture
def suite(tmp_path):
    root = tmp_path / "MedBench_VLM"
    (root / QA).mkdir(parents=True)
    (root / "images" / "胸片").mkdir(parents=True)
    (root / "images" / "胸片" / "red.png").write_bytes(picture("red"))
    (root / "images" / "misnamed.png").write_bytes(picture("blue", "JPEG"))
    (root / "images" / "two.pdf").write_bytes(picture("lime", "PDF", "red"))
    put(root, "MedVQA", asking("胸片/red.png", ["misnamed.png", "胸片\\red.png"], "two.pdf", []))
    return root


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


def sent_images(request):
    parts = [] if isinstance(request.prompt, str) else request.prompt[:-1]
    urls = [part["image_url"]["url"].removeprefix("data:").split(";base64,") for part in parts]
    return [(media_type, base64.b64decode(data)) for media_type, data in urls]


def name_colours(request):
    seen = []
    for media_type, data in sent_images(request):
        pixel = Image.open(io.BytesIO(data)).convert("RGB").getpixel((5, 5))
        seen.append(f"{'RGB'[pixel.index(max(pixel))]} {media_type}")
    return ", ".join(seen) or request.prompt


def ask(suite, out, script=name_colours, **options):
    with ScriptedEndpoint(script) as server:
        return medbench.run(suite, "m", out, endpoint=Endpoint(base_url=server.url), **options)


def refusal(suite, out):
    with ScriptedEndpoint(name_colours) as server, pytest.raises(InputError) as caught:
        medbench.run(suite, "m", out, endpoint=Endpoint(base_url=server.url))
    assert not server.requests and not out.exists()
    return str(caught.value)


@pytest.mark.parametrize("given", ["", QA, f"{QA}/MedVQA.jsonl", "zip"])
def test_each_row_is_sent_its_own_images_and_packed_with_every_key(suite, out, given):
    source = shutil.make_archive(suite, "zip", suite.parent, suite.name) if given == "zip" else suite / given
    result = ask(source, out)
    answers = ["R image/png", "B image/jpeg, R image/png", "G image/png, R image/png", "图中是什么？"]
    rows = read_jsonl(suite / QA / "MedVQA.jsonl")
    assert (result.submission.name, result.scores, result.check.ok) == (f"{QA}.zip", None, True)
    assert read_zip(result.submission) == {
        f"{QA}/MedVQA.jsonl": [{**row, "answer": answer} for row, answer in zip(rows, answers, strict=True)]
    }


def test_the_question_folder_may_be_the_working_folder(suite, out, monkeypatch):
    monkeypatch.chdir(suite / QA)
    assert ask(".", out).complete


def test_every_bad_image_is_told_before_anything_is_asked(suite, out, capsys, monkeypatch):
    monkeypatch.setattr(limits, "PDF_PAGES", 1)
    files = {"cut.png": picture("red")[:-20], "text.png": b"hello", "broken.pdf": b"%PDF-1.4 and no more"}
    for name, data in files.items():
        (suite / "images" / name).write_bytes(data)
    put(suite, "MedVQA", asking(["gone.png", "胸片"], *files, "two.pdf", "a\0b"))
    assert refusal(suite, out).startswith("7 faults in the images")
    told = [
        "line 1: no image 'gone.png'",
        "line 1: no image '胸片'",
        "cut short",
        "not a PNG",
        "not a readable PDF",
    ]
    told += ["has 2 pages, over the limit of 1", "line 6: the image"]
    for words, line in zip(told, capsys.readouterr().err.splitlines(), strict=True):
        assert words in line


def test_a_missing_folder_is_one_fault(suite, out):
    shutil.rmtree(suite / "images")
    assert "there is no folder" in refusal(suite, out)


def test_a_pdf_without_the_extra_names_it(suite, out, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert '".[pdf]"' in refusal(suite, out)


@pytest.mark.parametrize("path", ["../../private.png", "..\\..\\private.png", "{}", "C:\\x.png", "C:x.png"])
def test_a_path_cannot_leave_the_images(suite, out, tmp_path, path):
    (tmp_path / "private.png").write_bytes(picture("red"))
    put(suite, "MedVQA", asking(path.format(tmp_path / "private.png")))
    assert "must be a path inside" in refusal(suite, out)


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
@pytest.mark.parametrize(
    ("link", "target", "path"),
    [
        ("images/a.png", "private/a.png", "a.png"),
        ("images/d", "private", "d/a.png"),
        ("images", "private", "a.png"),
    ],
)
def test_a_link_cannot_leave_the_images(suite, out, tmp_path, link, target, path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "a.png").write_bytes(picture("red"))
    shutil.rmtree(suite / link, ignore_errors=True)
    (suite / link).symlink_to(tmp_path / target)
    put(suite, "MedVQA", asking(path))
    assert "leads by a link out" in refusal(suite, out)


def test_a_changed_image_refuses_a_resume_and_a_moved_suite_does_not(suite, out, tmp_path):
    ask(suite, out, limit=1)
    moved = shutil.copytree(suite, tmp_path / "moved")
    (suite / "images" / "胸片" / "red.png").write_bytes(picture("blue"))
    with pytest.raises(InputError, match="other images in MedVQA"):
        ask(suite, out)
    assert ask(moved, out).asked == 3


def test_a_dataset_that_is_left_out_needs_no_images_yet(suite, out):
    put(suite, "MedOCR", asking("late.png"))
    assert ask(suite, out, datasets=["MedVQA"]).remaining == {"MedOCR": 1}
    (suite / "images" / "late.png").write_bytes(picture("red"))
    assert ask(suite, out).complete
    (suite / "images" / "late.png").write_bytes(picture("blue"))
    with pytest.raises(InputError, match="other images in MedOCR"):
        ask(suite, out)


def test_an_image_that_changes_during_a_run_stops_it(suite, out):
    def meddle(request):
        (suite / "images" / "misnamed.png").write_bytes(picture("red"))
        return "好"

    with pytest.raises(RunStopped, match=r"changed during the run.*1 replies are kept"):
        ask(suite, out, meddle, concurrency=1)


def test_rows_that_differ_only_in_their_images_find_their_own_answers(suite, out, tmp_path):
    rows = read_zip(ask(suite, out).submission)[f"{QA}/MedVQA.jsonl"]
    (tmp_path / "MedVQA.jsonl").write_text(jsonl(rows[::-1]), encoding="utf-8")
    loaded = load_suite(suite)
    found = load_answers(tmp_path / "MedVQA.jsonl", loaded).of(loaded.files["MedVQA"])
    assert [answer.value for answer in found] == [row["answer"] for row in rows]


def test_a_suite_of_text_has_the_fingerprint_of_its_prompts_alone(tmp_path, out):
    medbench.run(write(tmp_path / "text", {"Med-Exam": exam(1)}), "baseline", out)
    prompt = exam(1)[0]["question"].encode()
    stored = json.loads((out / "run.json").read_bytes())["suite"]["Med-Exam"]
    assert stored == {"rows": 1, "sha256": sha256(sha256(prompt).digest()).hexdigest()}


@pytest.mark.parametrize("model", ["hf:./nowhere", str.upper])
def test_models_of_text_refuse_images(suite, out, model):
    with pytest.raises(InputError, match=r"line 1: has images, and .* is given text alone"):
        medbench.run(suite, model, out)
    assert not out.exists()


def test_the_baseline_runs_and_build_refuses(suite, out, tmp_path):
    assert medbench.run(suite, "baseline", out).complete
    built = cli("build", suite, "--seed", 1, "--out", tmp_path / "test")
    assert built.returncode == 2 and "line 1: has images" in built.stderr


def test_the_real_download_runs_and_packs(real_data, out):
    suite = real_data / "official" / "v4" / "MedBench_VLM"
    result = ask(suite, out, lambda request: sha256(sent_images(request)[0][1]).hexdigest())
    assert read_zip(result.submission) == {
        f"{QA}/{path.name}": [
            {**row, "answer": sha256((suite / "images" / row["img_path"][0]).read_bytes()).hexdigest()}
            for row in read_jsonl(path)
        ]
        for path in (suite / QA).iterdir()
    }
    assert (result.rows, result.check.ok) == (4, True)
