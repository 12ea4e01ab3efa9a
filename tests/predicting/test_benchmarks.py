"""Each benchmark's reader on invented files in its documented layout, and on the public lists."""

import csv
import gzip
import io
import json
import socket
import sys
import zipfile
from collections import Counter
from types import SimpleNamespace

import pyarrow
import pyarrow.parquet
import pytest
from checkout import ROOT
from file_host import hosting

import medeval_lib as me
from medeval_lib import notebook as nb
from medeval_lib.data import catalogue
from medeval_lib.errors import InputError
from medeval_lib.papers.splits import fingerprint
from medeval_lib.predicting.benchmarks import large_downloads
from medeval_lib.predicting.benchmarks.stream import PromptedItem, Skipped, describe, load
from medeval_lib.predicting.media import PetCt, Still, Video, Volume

# Three items on two images, so that a cluster shows.
ITEMS = list(enumerate("aab"))
ASKED, FINDINGS, IMPRESSION = "What is shown?", "The invented lungs are clear.", "Nothing acute."
REPORT = f"{FINDINGS} {IMPRESSION}"
OPTIONS = ("A. CT", "B. MRI")


def parquet(rows):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


def blank(pattern):
    return {pattern.format(name): b"" for name in "ab"}


def chat(name):
    figure = {"fig_caption": "A film.", "fig_label": "Fig 1", "in_text_mention": [{"tokens": "See it."}]}
    kinds = {"type": "conversation", "domain": {"chest_xray": True, "mri": False}, "pair_id": "p"}
    rows = [
        {"question_id": n, "image": f"{a}.jpg", "text": f"{ASKED}\n<image>", "gpt4_answer": REPORT, **figure, **kinds}
        for n, a in ITEMS
    ]
    return {f"data/test_sets/{name}": rows, **blank("data/test_sets/images/{}.jpg")}


HUB_ROWS = parquet(
    [{"image": {"bytes": a.encode(), "path": None}, "question": ASKED, "answer": "ct"} for _, a in ITEMS]
)
SLAKE_ROW = {"question": ASKED, "answer": "CT", "answer_type": "OPEN", "q_lang": "en"}
SLAKE = {
    "test.json": [{"qid": n, "img_name": f"{a}/source.jpg", **SLAKE_ROW} for n, a in ITEMS],
    **blank("imgs/{}/source.jpg"),
}
OMNI_ROW = {"question": ASKED, "gt_answer": "MRI", "option_A": "CT", "option_B": "MRI", "modality_type": "MR"}
STUDIES = [{"id": f"s{n}", "image": [f"{a}.png"], "findings": FINDINGS, "impression": IMPRESSION} for n, a in ITEMS]
NOTE = f" FINAL REPORT\n HISTORY: Invented.\n\n FINDINGS: {FINDINGS}\n\n IMPRESSION:\n {IMPRESSION}\n"
DIALOGUE = [{"role": "user", "content": f"<video>{ASKED}"}, {"role": "assistant", "content": REPORT}]
PET_REPORT = {"Nhận định kết quả": IMPRESSION, "Mô tả hình ảnh": {"Đầu - cổ": "", "Lồng ngực": FINDINGS}}

# name, files, and what `read` must find: question, reference, options, number of clusters
LAYOUTS = [
    ("vqa-rad", {"data/test-00000-of-00001.parquet": HUB_ROWS, "data/train-0.parquet": b""}, ASKED, "ct", (), 2),
    ("PATH_VQA", {"data/test-00000-of-00001.parquet": HUB_ROWS}, ASKED, "ct", (), 2),
    ("slake", SLAKE, ASKED, "CT", (), 2),
    ("slake-en", SLAKE, ASKED, "CT", (), 2),
    (
        "pmc-vqa",
        {
            "test_2.csv": "index,Figure_path,Caption,Question,Choice A,Choice B,Choice C,Choice D,Answer,split\n"
            + "".join(f"7,{a}.jpg,A film., {ASKED} , A:CT , B: MRI , C:PET , D:US ,B,test\n" for _, a in ITEMS),
            **blank("figures/{}.jpg"),
        },
        *(ASKED, "B", ("A:CT", "B: MRI", "C:PET", "D:US"), 2),
    ),
    (
        "OmniMedVQA",
        {
            "OmniMedVQA/QA_information/Open-access/One.json": [
                {"question_id": f"One_{n}", "image_path": f"Images/One/{a}.png", **OMNI_ROW} for n, a in ITEMS
            ],
            "OmniMedVQA/QA_information/Restricted-access/Two.json": "not read",
            **blank("OmniMedVQA/Images/One/{}.png"),
        },
        *(ASKED, "B", OPTIONS, 2),
    ),
    (
        "m3d-vqa",
        {
            "M3D-VQA/M3D_VQA_test.csv": "Image Path,Text,Question Type,Question,Choice A,Choice B,Choice C,Choice D,"
            "Answer,Answer Choice\n" + "".join(f"ct/{a}/Axial.npy,x,1,{ASKED},CT,MRI,,,MRI,B\n" for _, a in ITEMS),
            **blank("ct/{}/Axial.npy"),
        },
        *(ASKED, "B", OPTIONS, 2),
    ),
    ("iu-xray", {"test.json": STUDIES, **blank("images/{}.png")}, "", REPORT, (), 2),
    (
        "iu-xray-r2gen",
        {
            "annotation.json": {
                "train": [{}],
                "test": [{"id": f"s{n}", "report": FINDINGS, "image_path": [f"{a}/0.png"]} for n, a in ITEMS],
            },
            **blank("images/{}/0.png"),
        },
        *("", FINDINGS, (), 2),
    ),
    ("mimic-cxr", {"test.json": STUDIES, **blank("images/{}.png")}, "", REPORT, (), 2),
    (
        "mimic-cxr",
        {
            "mimic-cxr-2.0.0-split.csv.gz": gzip.compress(
                b"dicom_id,study_id,subject_id,split\nx,50,101,test\ny,50,101,test\nx,51,101,test\n"
                b"x,52,102,test\nx,53,102,test\nx,54,103,train\n"
            ),
            **{f"files/p10/{name}.jpg": b"" for name in ("p101/s50/x", "p101/s50/y", "p101/s51/x", "p102/s52/x")},
            **{f"reports/files/p10/{name}.txt": NOTE for name in ("p101/s50", "p101/s51", "p102/s52")},
            "reports/files/p10/p102/s53.txt": f"IMPRESSION: {IMPRESSION}",
        },
        *("", FINDINGS, (), 2),
    ),
    ("mimic-iii", {"test.jsonl": STUDIES}, FINDINGS, IMPRESSION, (), 0),
    (
        "mimic-iii",
        {
            "NOTEEVENTS.csv": [{"ROW_ID": n, "SUBJECT_ID": n // 2, "TEXT": NOTE} for n in range(5)],
            "test_ids.csv": [{"ids": n} for n in range(3)],
        },
        *(FINDINGS, IMPRESSION, (), 2),
    ),
    ("bimed-mbench", chat("llava_med_eval_qa50_qa.jsonl"), ASKED, REPORT, (), 2),
    ("bimed-mbench-arabic", chat("bimed-mbench_ara.jsonl"), ASKED, REPORT, (), 2),
    (
        "vimed-pet",
        {
            "metadata.csv": "name,year,pet_path,ct_path,report_path\n"
            + "".join(f"patient_{n},2023,THANG {12 - n // 3 * 2}/{n}.npz,ct.npz,r.json\n" for n in range(4)),
            **dict.fromkeys(["ct.npz", *(f"THANG 12/{n}.npz" for n in range(3))], b""),
            "r.json": PET_REPORT,
        },
        *("", REPORT, (), 0),
    ),
    (
        "svu-31k",
        {
            "clip_test.json": [
                {"id": n, "videos": [f"/theirs/{a}.mp4"], "messages": DIALOGUE, "tag": "t", "timecodes": [30, -1]}
                for n, a in ((0, "a"), (1, "a"), (2, "vd01en3812"))
            ],
            "full_test.json": [{"total_id": 0, "videos": ["b.mp4"], "messages": DIALOGUE, "tag": "t"}],
            **blank("videos/{}.mp4"),
        },
        *(ASKED, REPORT, (), 2),
    ),
    *(
        (
            name,
            {
                "manifest.jsonl": [
                    {"question": ASKED, "options": ["CT", "MRI"], "answer": "MRI", "video": f"{a}.mp4"}
                    for _, a in ITEMS
                ],
                **blank("{}.mp4"),
            },
            *(ASKED, "B", OPTIONS, 2),
        )
        for name in ("medvideobench", "manifest")
    ),
]


@pytest.fixture
def laid_out(write, tmp_path):
    def build(name, files=None, **options):
        for file, content in (files or next(layout[1] for layout in LAYOUTS if layout[0] == name)).items():
            write(f"source/{file}", content)
        return load(name, tmp_path / "source", **options)

    return build


@pytest.fixture
def as_run(write):
    """Items as `medeval predict` writes them, read back with no flags."""
    return lambda items, reply="B": me.read(
        write("results.json", [{"id": item.id, **item.record, "response": reply} for item in items])
    )


@pytest.mark.parametrize(("name", "files", "question", "gold", "options", "clusters"), LAYOUTS, ids=[*range(19)])
def test_every_benchmark_gives_a_readable_run(laid_out, as_run, name, files, question, gold, options, clusters):
    loaded = laid_out(name, files)
    items = list(loaded.items())
    run = as_run(items)
    assert loaded.size == len(run) == len(set(run.ids)) == 3
    assert list(run.ids) == [item.id for item in items]
    assert (set(run.predictions), set(run.references)) == ({"B"}, {(gold,)})
    assert (set(run.questions), set(run.options), len(set(run.clusters or ()))) == ({question}, {options}, clusters)
    assert question in items[0].prompt
    assert "{" not in items[0].prompt
    assert bool(items[0].media) == (name != "mimic-iii")
    assert loaded.credentialed == name.startswith("mimic")
    assert any("unconfirmed" in warning for warning in loaded.warnings) == (name in ("svu-31k", "medvideobench"))
    assert any("test set has" in warning for warning in loaded.warnings) == bool(loaded.paper_size)
    if options:
        assert "\nA. CT\nB. MRI\n" in items[0].prompt
        for protocol in ("default", "medevalkit"):
            assert me.score(run, ["accuracy"], protocol=protocol).to_frame()["value"].tolist() == [1]


def test_every_benchmark_has_a_layout_here_and_a_row_in_the_manual():
    manual = (ROOT / "docs" / "benchmark-data.md").read_text(encoding="utf-8")
    assert len(describe()) == len({layout[0] for layout in LAYOUTS})
    for benchmark in describe():
        (row,) = (line for line in manual.splitlines() if line.startswith(f"| `{benchmark['name']}` |"))
        assert ("unconfirmed" not in row) == benchmark["confirmed"]
        assert not benchmark["paper_size"] or f"{benchmark['paper_size']:,}" in row


def test_the_real_vqa_rad(public, as_run, tmp_path, write):
    images = [public(name) for name in catalogue.entries() if name.startswith("vqa-rad/images/")]
    loaded = load("vqa-rad", public("vqa-rad/testset.json").parent)
    assert Counter(getattr(item, "reason", "") for item in loaded.items()) == {"": 200, "its image is absent": 251}
    assert (loaded.size, loaded.folder, loaded.warnings, len(images)) == (451, "VQA_RAD", (), 60)
    release = write("all/release.json", public("vqa-rad/release.json").read_bytes())
    for name in {row["image_name"] for row in json.loads(release.read_bytes())}:
        write(f"all/VQA_RAD Image Folder/{name}", b"")
    run = as_run(load("vqa-rad", tmp_path / "all").items())
    assert fingerprint(run) == me.paper("fleming").datasets["VQA-RAD"].fingerprint
    assert Counter(run.tags["answer_type"]) == {"CLOSED": 251, "OPEN": 200}


def test_the_real_slake_list(public, as_run, write):
    path = write("test.json", public("slake/test.json").read_bytes())
    for name in {row["img_name"] for row in json.loads(path.read_bytes())}:
        write(f"imgs/{name}", b"")
    items = list(load("slake", path).items())
    assert fingerprint(as_run(items)) == me.paper("fleming").datasets["SLAKE"].fingerprint
    assert all(item.prompt.endswith("。") == (item.record["lang"] == "zh") for item in items)
    assert (load("slake-en", path).size, load("slake-en", path).warnings) == (1061, ())


@pytest.mark.parametrize(("name", "size"), [("iu-xray", 296), ("iu-xray-r2gen", 590)])
def test_the_real_iu_lists_find_renamed_images(public, write, tmp_path, name, size):
    """The images are empty files under Kaggle's real names, for the first ten studies of each list."""
    lists = {file: public(f"iu-xray/{file}").read_bytes() for file in ("medevalkit-test.json", "annotation.json")}
    studies = {item["id"].removeprefix("open_i_") for item in json.loads(lists["medevalkit-test.json"])[:10]}
    studies |= {
        item["id"].removeprefix("CXR").split("_")[0] for item in json.loads(lists["annotation.json"])["test"][:10]
    }
    for row in csv.DictReader(public("iu-xray/indiana_projections.csv").read_text().splitlines()):
        if row["uid"] in studies:
            write(f"data/pictures/{row['filename']}", b"")
    for file, content in lists.items():
        write(f"data/iu-xray/{file}", content)
    for source in ("data/pictures", "data/iu-xray", "data"):
        loaded = load(name, tmp_path / source)
        items = [item for item in loaded.items() if isinstance(item, PromptedItem)]
        assert (loaded.size, len(items), {len(set(item.media)) for item in items}) == (size, 10, {2})
        assert all(still.source.name.split("_")[0] in item.id for item in items for still in item.media)


def test_another_studys_image_of_the_same_name_is_never_used(laid_out):
    items = list(laid_out("slake", {"test.json": SLAKE["test.json"], "deep/er/b/source.jpg": b""}).items())
    assert items[:2] == [Skipped("0", "its image is absent"), Skipped("1", "its image is absent")]
    assert items[2].media[0].source.parts[-2:] == ("b", "source.jpg")


def test_a_chat_item_with_a_caption_but_no_gold_is_kept(laid_out, as_run):
    files = chat("bimed-mbench_eng.jsonl")
    rows = files["data/test_sets/bimed-mbench_eng.jsonl"]
    del rows[1]["gpt4_answer"], rows[2]["gpt4_answer"], rows[2]["fig_caption"]
    full, captioned, bare = laid_out("bimed-mbench", files).items()
    assert (captioned.record["answer"], captioned.record["fig_caption"]) == ("", "A film.")
    assert {"in_text_mention", "fig_label", "type", "domain"} < set(full.record)
    assert bare == Skipped("2", "it has no reference")
    assert as_run([full, captioned]).references == ((REPORT,), ("",))
    assert as_run([captioned]).references == (("",),)


def test_volumes_and_clips_are_described(laid_out):
    assert isinstance(next(laid_out("m3d-vqa").items()).media[0], Volume)
    assert isinstance(next(laid_out("vimed-pet").items()).media[0], PetCt)
    clip = next(laid_out("svu-31k").items())
    assert (clip.media[0].start, clip.media[0].end) == (30, None)
    assert (clip.record["tag"], clip.record["answer_gt"]) == ("t", REPORT)


def test_ids_that_a_published_list_repeats_are_told_apart(laid_out):
    loaded = laid_out("slake", {"test.json": SLAKE["test.json"][:1] * 2})
    assert [item.id for item in loaded.items()] == ["0", "0#2"]
    assert any("repeat" in warning for warning in loaded.warnings)


@pytest.mark.parametrize(
    ("name", "files", "message"),
    [
        ("slake", {"train.json": []}, "does not hold test.json and imgs/"),
        ("slake", {"test.json": []}, "no test items"),
        ("slake", {"test.json": [SLAKE["test.json"][0], {"qid": 1}]}, "test.json, item 2: no 'q_lang'"),
        ("slake", {"test.json": ["text"]}, "item 1: expected an object"),
        ("slake", {"a/test.json": [], "b/test.json": []}, "several lists"),
        ("pathvqa", {"test.parquet": b"PAR1"}, "not a readable Parquet file"),
        ("mimic-iii", {"NOTEEVENTS.csv": "a,b\n1,2", "test_ids.csv": "ids\n1\n2"}, "cannot read the notes"),
        ("vqa-red", {"a": ""}, "Did you mean 'vqa-rad'"),
        ("absent.csv", {"a": ""}, "is not a file"),
    ],
)
def test_a_bad_source_fails_at_once(laid_out, name, files, message):
    with pytest.raises(InputError, match=message):
        laid_out(name, files)


def test_a_replacement_prompt_is_filled_in_one_pass(write):
    path = write("m.jsonl", [{"question": "Is {options} a set?", "options": ["{question}", "No"], "answer": "B"}])
    ours, theirs = load(str(path)), load(str(path), prompt="{question}|{options}|{other} {}")
    assert next(theirs.items()).prompt == "Is {options} a set?|A. {question}\nB. No|{other} {}"
    assert ours.prompt_hash == load(str(path)).prompt_hash != theirs.prompt_hash
    assert not theirs.warnings
    assert "will not see the options" in load(str(path), prompt="{question}").warnings[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("exam.jsonl", [{"id": 7, "question": ASKED, "options": {"A": "CT", "B": "MRI"}, "answer": "MRI"}]),
        ("exam.json", [{"qid": "7", "Question": ASKED, "choices": ["A) CT", "B) MRI"], "gt_answer": "B. MRI"}]),
        ("exam.json", {"7": {"question": ASKED, "option_A": "CT", "option_B": "MRI", "answer": "(b)"}}),
        ("exam.csv", f"\ufeffMy exam\nID;Question;A;B;C;Answer\r\n7;{ASKED};CT;MRI;;b\r\n"),
        ("exam.csv", f"id,question,options,answer\n7,{ASKED},CT | MRI,mri\n"),
        ("exam.csv", f"id,question,options,answer\n7,{ASKED},\"['CT', 'MRI']\",B\n"),
    ],
    ids=range(6),
)
def test_a_manifest_may_spell_options_in_many_ways(write, name, content):
    loaded = load(str(write(name, content)))
    (item,) = loaded.items()
    assert (loaded.folder, item.id, item.media) == ("exam", "7", ())
    assert item.record == {"question": ASKED, "choices": list(OPTIONS), "answer": "B"}


def test_spaces_and_nan_are_empty_cells(write):
    spaced = write("m.csv", "question, A, B, answer\nOne?, CT, MRI, B\nTwo?, , , liver\n")
    rows = [{"question": "One?", "options": ["CT", "MRI"], "answer": "B"}]
    from_pandas = write("m.jsonl", [*rows, {"question": "Two?", "options": float("nan"), "answer": "liver"}])
    for path in (spaced, from_pandas):
        assert [item.record["answer"] for item in load(str(path)).items()] == ["B", "liver"]


def test_a_manifest_names_files_of_every_kind(write):
    rows = [
        {"images": ["a.png", "b.png"]},
        {"images": "a.png; b.png"},
        {"volume": "v.nii.gz"},
        {"pet": "p.npy", "ct": "c.npy"},
        {"pet": "p.npy"},
        {"video": "v.mp4", "start": "1:05", "end": "7.0E+01"},
        {"video": "gone.mp4"},
    ]
    a, b, volume, pet, ct, film = (write(n, b"") for n in ("a.png", "b.png", "v.nii.gz", "p.npy", "c.npy", "v.mp4"))
    *items, gone = load(str(write("m.jsonl", [row | {"caption": REPORT} for row in rows]))).items()
    stills = (Still(a), Still(b))
    others = (Volume(volume), PetCt(pet, ct), Volume(pet, "PET"), Video(film, 65, 70))
    assert [item.media for item in items] == [stills, stills, *((medium,) for medium in others)]
    assert gone == Skipped("7", "its video is absent")


def test_a_manifest_may_mix_choices_and_summaries(write, as_run):
    write("v.mp4", b"")
    rows = [{"question": ASKED, "options": ["CT", "MRI"], "answer": "B"}, {"caption": REPORT}, {"question": ASKED}]
    loaded = load("MedVideoBench", write("mine.json", [row | {"video": "v.mp4"} for row in rows]))
    *items, skipped = loaded.items()
    run = as_run(items)
    assert (loaded.folder, run.references, run.options) == ("MedVideoBench", (("B",), (REPORT,)), (OPTIONS, ()))
    assert skipped.reason == "it has no reference"


def test_a_manifest_of_reports_keeps_sections_and_patients(write, as_run):
    write("a.png", b"")
    rows = [{"image": "a.png", "Findings": FINDINGS, "Impression": IMPRESSION, "patient_id": a} for _, a in ITEMS]
    loaded = load(str(write("mimic_sample.csv", rows)))
    run = as_run(loaded.items())
    assert (list(run.sections), run.clusters, loaded.credentialed) == (["findings", "impression"], (*"aab",), True)


def test_extra_columns_are_kept_but_never_scored(write, as_run):
    extra = {"site": "x", "caption": "context", "response": "old", "y_true": "z", "label": "k", "correct": True}
    run = as_run(load(str(write("m.jsonl", [{"question": ASKED, "answer": "liver", **extra}]))).items())
    assert (run.predictions, run.references, run.tags["site"]) == (("B",), (("liver",),), ("x",))
    assert run.tags["response (manifest)"] == ("old",)
    assert not run.stored or run.stored == (None,)


def test_a_column_that_the_model_would_miss_is_pointed_out(write):
    row = {"question": ASKED, "answer": "no"}
    (warning,) = load(str(write("m.jsonl", [row | {"scan": "a.PNG", "context": "A trial."}]))).warnings
    assert "not shown 'scan', 'context'" in warning
    with pytest.raises(InputError, match="holds bytes"):
        load(str(write("m.parquet", HUB_ROWS)))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": 1}, "line 2: the id '1' is also that of line 1"),
        ({"id": None}, "line 2: 'id' is empty"),
        ({"question": ""}, "line 2: the item has no question"),
        ({"options": ["CT", "MRI"], "answer": 1}, "count from 0 or from 1"),
        ({"options": ["CT", "MRI"], "answer": "C"}, "not an option"),
        ({"options": ["CT", "MRI"], "answer": "A. MRI"}, "not an option"),
        ({"options": ["O", "A"], "answer": "A"}, "one option's letter and another's text"),
        ({"options": "CT, MRI"}, "line 2: cannot read the options"),
        ({"options": [{"text": "CT"}, {"text": "MRI"}]}, "cannot read the options"),
        ({"video": "v.mp4", "start": 9, "end": 3}, "start before the end"),
        ({"gold": "other"}, "both 'answer' and 'gold'"),
    ],
)
def test_a_bad_manifest_row_is_named(write, row, message):
    good = {"id": 1, "question": ASKED, "answer": "CT"}
    with pytest.raises(InputError, match=message):
        load(str(write("m.jsonl", [good, good | {"id": 2} | row])))


def test_without_a_source_the_message_says_what_to_do(no_data):
    with pytest.raises(InputError, match=r"needs --source.*physionet.org.*data use agreement"):
        load("mimic-cxr")
    with pytest.raises(InputError, match=r"out of reach.*--source"):
        load("pathvqa")


@pytest.fixture
def hub(no_data, monkeypatch):
    """The hub's client with its requests replaced."""
    import huggingface_hub.constants

    monkeypatch.setattr("medeval_lib.llm.hub._silent", set())
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.HfApi, "repo_info", lambda *given, **options: None)
    return lambda name, function: monkeypatch.setattr(huggingface_hub, name, function)


def test_archives_from_the_hub_are_unpacked_once(hub):
    def download(repository, *, local_dir, **options):
        (local_dir / "test.json").write_text(json.dumps(SLAKE["test.json"]))
        with zipfile.ZipFile(local_dir / "imgs.zip", "w") as archive:
            archive.writestr("imgs/a/source.jpg", b"")

    for function in (download, None):
        hub("snapshot_download", function)
        assert [type(item) for item in load("slake").items()] == [PromptedItem, PromptedItem, Skipped]


def test_a_split_comes_through_datasets(hub, monkeypatch):
    import datasets

    rows = pyarrow.parquet.read_table(io.BytesIO(HUB_ROWS))
    split = datasets.Dataset(rows).cast_column("image", datasets.Image())
    monkeypatch.setitem(sys.modules, "datasets", None)
    with pytest.raises(InputError, match="make predict-tools"):
        load("vqa-rad")
    monkeypatch.setitem(sys.modules, "datasets", datasets)
    monkeypatch.setattr(datasets, "load_dataset", lambda name, **options: split)
    assert [item.media for item in load("vqa-rad").items()] == [(Still(a.encode()),) for _, a in ITEMS]


def test_volumes_are_downloaded_only_for_the_items_asked_and_with_consent(hub, tmp_path, monkeypatch):
    files, fetched = next(layout[1] for layout in LAYOUTS if layout[0] == "vimed-pet"), []

    def download(repository, name="metadata.csv", *, local_dir, **options):
        fetched.append(name)
        (path := local_dir / name).parent.mkdir(exist_ok=True)
        path.write_text(files[name] if name.endswith(".csv") else json.dumps(PET_REPORT))
        return path

    hub("snapshot_download", download)
    hub("hf_hub_download", download)
    hub("file_exists", lambda repository, name, **options: name in files)
    monkeypatch.setattr(large_downloads, "LARGE", 70_000_000)
    with pytest.raises(InputError, match=r"2 volumes is a download of about 0.1 GB.*--allow-large-download"):
        me.predict("vimed-pet", str, tmp_path, limit=1)
    with pytest.raises(InputError, match="no volume was downloaded"):
        me.predict("vimed-pet", me.Model(str, max_calls=0), tmp_path, allow_large_download=True)
    assert fetched == ["metadata.csv", "r.json"]
    with pytest.raises(InputError, match="cannot read this volume"):  # they are not real ones
        me.predict("vimed-pet", str, tmp_path, limit=1, allow_large_download=True)
    assert fetched[2:] == ["THANG 12/0.npz", "ct.npz"]


@pytest.fixture
def large(hub, monkeypatch):
    """A hub whose SLAKE has 3 GB, and a disk with so many GB free. It gives the downloads that were started."""
    import huggingface_hub

    started = []
    files = [SimpleNamespace(rfilename=name, size=size) for name, size in {"imgs.zip": 3e9, "KG.zip": 50e9}.items()]
    monkeypatch.setattr(huggingface_hub.HfApi, "repo_info", lambda *given, **options: SimpleNamespace(siblings=files))
    hub("snapshot_download", lambda name, **options: started.append(name))

    def with_free(gigabytes):
        monkeypatch.setattr(large_downloads, "free_space", lambda _: gigabytes * 1e9)
        return started

    return with_free


def test_a_large_download_needs_room_and_consent(large, medeval, tmp_path, monkeypatch):
    command, started = ["predict", "slake", "--model", "m", "--out", tmp_path, "--limit", 1], large(5)
    assert "needs 6.0 GB while it is unpacked, but" in medeval(*command, "--allow-large-download").err
    large(100)
    refused = medeval(*command)
    assert (refused.status, "about 3.0 GB" in refused.err, "--allow-large-download" in refused.err) == (2, True, True)
    for answer in "ny":
        typed = io.StringIO(f"{answer}\n")
        typed.isatty = lambda: True
        monkeypatch.setattr(sys, "stdin", typed)
        medeval(*command)
        assert started == (["BoKelvin/SLAKE"] if answer == "y" else [])


def test_a_plan_shows_sizes_and_downloads_nothing(large, tmp_path):
    """This hub gives no size for SVU-31K's files, so the size that is known of it counts."""
    started = large(1000)
    for key, name, size in (("fleming", "SLAKE", "3.0 GB"), ("medscope", "SVU-31K", "157.0 GB")):
        plans = [
            nb.plan_rerun(me.paper(key), "m", runs=tmp_path, benchmarks=name, sample=9, allow_large_download=allowed)
            for allowed in (False, True)
        ]
        refused, agreed = (plan.to_table().to_frame().loc[name] for plan in plans)
        assert (size in refused["Remark"], "allow_large_download=True" in refused["Remark"]) == (True, True)
        assert agreed[["Items", "Download"]].tolist() == [9, size]
    assert started == []


@pytest.mark.parametrize(("status", "message"), [(403, "accept its terms.*hf auth login"), (500, "HTTP 500.*--source")])
def test_a_refusal_from_the_hub_is_explained(hub, status, message):
    def refuse(*given, **options):
        error = OSError("refused")
        error.response = SimpleNamespace(status_code=status)
        raise error

    hub("snapshot_download", refuse)
    with pytest.raises(InputError, match=message):
        load("slake")


def test_a_refusal_that_a_client_wraps_is_explained(hub):
    def refuse(*given, **options):
        refusal = OSError()
        refusal.response = SimpleNamespace(status_code=401)
        raise FileNotFoundError("no such dataset") from refusal

    hub("snapshot_download", refuse)
    with pytest.raises(InputError, match="accept its terms"):
        load("slake")


def test_offline_a_cached_benchmark_works_and_the_hub_is_not_asked(no_data, monkeypatch, write):
    import huggingface_hub.constants

    files = next(layout[1] for layout in LAYOUTS if layout[0] == "vimed-pet")
    write("cache/benchmarks/thainamhoang--ViMed-PET-CT/metadata.csv", files["metadata.csv"])
    for name in ("thainamhoang--ViMed-PET-CT", "BoKelvin--SLAKE"):
        write(f"cache/benchmarks/{name}/.complete", "")
    write("cache/benchmarks/BoKelvin--SLAKE/test.json", SLAKE["test.json"])
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    with hosting() as host:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", host.url)
        assert load("slake").size == 3
        for name in ("vqa-rad", "pmc-vqa", "vimed-pet"):
            with pytest.raises(InputError, match=r"no local copy, and MEDEVAL_OFFLINE forbids.*--source"):
                load(name)
    assert host.connections == 0


def test_a_hub_that_never_answers_is_asked_once(no_data, monkeypatch):
    import huggingface_hub.constants

    monkeypatch.setattr("medeval_lib.llm.hub._silent", set())
    monkeypatch.setattr("medeval_lib.llm.hub.PATIENCE_S", 0.05)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", f"http://127.0.0.1:{mute.getsockname()[1]}")
        for name in ("slake", "pmc-vqa"):
            with pytest.raises(InputError, match="out of reach"):
                load(name)
        mute.setblocking(False)
        mute.accept()[0].close()
        with pytest.raises(BlockingIOError):
            mute.accept()


def test_a_list_in_a_named_code_page(write):
    path = write("quiz.csv", "question,answer\n有积液吗,是\n".encode("gbk"))
    (item,) = load(str(path), encoding="gbk").items()
    assert (item.record["question"], item.record["answer"]) == ("有积液吗", "是")
