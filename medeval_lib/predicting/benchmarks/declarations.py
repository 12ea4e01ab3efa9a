"""The benchmarks: where each comes from, how large it is, and which reader reads it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from medeval_lib.predicting.benchmarks import iu_xray, manifest, physionet, questions, vimed_pet
from medeval_lib.predicting.benchmarks.entries import ListedItem
from medeval_lib.predicting.benchmarks.hub_copy import Hub
from medeval_lib.predicting.benchmarks.sources import Source
from medeval_lib.predicting.media import Medium, PetCt, Still, Video

SHORT_REPLY, LONG_REPLY = 128, 1024


@dataclass(frozen=True)
class Benchmark:
    name: str
    folder: str
    read: Callable[[Source], Iterator[ListedItem]]
    layout: str  # what a source folder holds
    paper_size: int | None = None
    paper: str = "Fleming-VL"
    hub: Hub | None = None
    elsewhere: str = ""  # where to get it, if not from the hub
    access: str = "open"
    unconfirmed: str = ""  # what of its layout was never held against the real data or its owners' code
    credentialed: bool = False
    max_tokens: int = SHORT_REPLY
    large: bool = False  # read again for each pass, not held in memory
    aliases: tuple[str, ...] = ()
    # For a plan, before anything is downloaded: its items, if not the paper's number, and what each shows.
    listed_size: int = 0
    medium: type[Medium] = Still

    @property
    def expected_size(self) -> int:
        return self.listed_size or self.paper_size or 0

    @property
    def origin(self) -> str:
        """Where to get it, and on what terms."""
        return self.elsewhere if self.access == "open" else f"{self.elsewhere} ({self.access})"


_PHYSIONET = "credentialed: complete PhysioNet's training and sign the data use agreement"

_SLAKE = Benchmark(
    "slake",
    "SLAKE",
    questions.slake,
    "test.json and imgs/",
    2094,
    hub=Hub("BoKelvin/SLAKE", ("test.json", "imgs.zip")),
)
_IU_XRAY = Benchmark(
    "iu-xray",
    "IU_XRAY",
    iu_xray.medevalkit,
    "the images, named as by Open-i or Kaggle",
    296,
    elsewhere="https://openi.nlm.nih.gov/faq",
    max_tokens=512,
)
_ENGLISH_CHAT = ("llava_med_eval_qa50_qa.jsonl", "bimed-mbench_eng.jsonl")
_ARABIC_CHAT = ("llava_med_eval_qa50_qa_arabic_verified.jsonl", "bimed-mbench_ara.jsonl")
_BIMED_MBENCH = Benchmark(
    "bimed-mbench",
    "BiMed-MBench",
    partial(questions.bimed_mbench, lists=_ENGLISH_CHAT, catalogued="llava-med-chat/questions.jsonl"),
    f"{_ENGLISH_CHAT[0]} and images/",
    193,
    "BiMediX2",
    elsewhere="https://github.com/mbzuai-oryx/BiMediX2 (BiMed-MBench/data/test_sets)",
    max_tokens=LONG_REPLY,
    aliases=("bimed-mbench-en", "bimed-mbench-english"),
)
MANIFEST = Benchmark(
    "manifest",
    "",
    manifest.entries,
    "manifest.jsonl, manifest.json or manifest.csv",
    elsewhere="your own files",
    max_tokens=LONG_REPLY,
)

BENCHMARKS = (
    Benchmark(
        "vqa-rad",
        "VQA_RAD",
        questions.vqa_rad,
        "testset.json and images/, or the hub's Parquet files",
        451,
        hub=Hub("flaviagiammarino/vqa-rad"),
        aliases=("rad-vqa",),
    ),
    _SLAKE,
    replace(
        _SLAKE,
        name="slake-en",
        folder="SLAKE_EN",
        read=partial(questions.slake, languages=("en",)),
        paper_size=1061,
        paper="BiMediX2",
        aliases=("slake-english",),
    ),
    Benchmark(
        "pathvqa",
        "PATH_VQA",
        questions.path_vqa,
        "the hub's test*.parquet files",
        6719,
        hub=Hub("flaviagiammarino/path-vqa"),
        large=True,
    ),
    Benchmark(
        "pmc-vqa",
        "PMC_VQA",
        questions.pmc_vqa,
        "test_2.csv and figures/",
        33430,
        hub=Hub("RadGenome/PMC-VQA", ("test_2.csv", "images_2.zip")),
        large=True,
    ),
    Benchmark(
        "omnimedvqa",
        "OmniMedVQA",
        questions.omnimedvqa,
        "QA_information/Open-access/*.json and Images/",
        88996,
        hub=Hub("foreverbeliever/OmniMedVQA", ("OmniMedVQA.zip",), size=10_700_000_000),
        large=True,
    ),
    Benchmark(
        "m3d-vqa",
        "M3D-VQA",
        questions.m3d_vqa,
        "M3D_VQA_test.csv and the .npy volumes",
        13791,
        elsewhere="https://huggingface.co/datasets/GoodBaiBai88/M3D-VQA",
        access="the volumes are M3D-Cap's, which is reportedly withdrawn from the hub; ask its authors",
        aliases=("m3d",),
    ),
    _IU_XRAY,
    replace(_IU_XRAY, name="iu-xray-r2gen", folder="IU_XRAY_R2GEN", read=iu_xray.r2gen, paper_size=590, paper="R2Gen"),
    Benchmark(
        "mimic-cxr",
        "MIMIC_CXR",
        physionet.cxr,
        "mimic-cxr-2.0.0-split.csv.gz and files/ with images and reports, or MedEvalKit's test.json and images/",
        2347,
        "BiMediX2",
        elsewhere="https://physionet.org/content/mimic-cxr-jpg/ and https://physionet.org/content/mimic-cxr/",
        access=_PHYSIONET,
        credentialed=True,
        max_tokens=512,
    ),
    Benchmark(
        "mimic-iii",
        "MIMIC_III",
        physionet.summaries,
        "NOTEEVENTS.csv.gz, or a test.jsonl with findings and impression",
        13054,
        "BiMediX2",
        elsewhere="https://physionet.org/content/mimiciii/1.4/",
        access=_PHYSIONET,
        credentialed=True,
        max_tokens=512,
        aliases=("mimic-3",),
    ),
    _BIMED_MBENCH,
    replace(
        _BIMED_MBENCH,
        name="bimed-mbench-arabic",
        folder="BiMed-MBench-Arabic",
        read=partial(questions.bimed_mbench, lists=_ARABIC_CHAT),
        layout=f"{_ARABIC_CHAT[0]} and images/",
        aliases=("bimed-mbench-ar", "bimed-mbench-ara"),
    ),
    Benchmark(
        "vimed-pet",
        "ViMed-PET",
        vimed_pet.studies,
        "metadata.csv and the volumes and reports that it names",
        paper="ViMed-PET",
        hub=Hub("thainamhoang/ViMed-PET-CT", ("metadata.csv",), scan_size=37_000_000),  # 205 GB for 2,757 pairs
        listed_size=575,
        medium=PetCt,
        max_tokens=2 * LONG_REPLY,
        aliases=("vimed-pet-ct",),
    ),
    Benchmark(
        "svu-31k",
        "SVU-31K",
        questions.svu_31k,
        "the *test*.json lists and the videos",
        paper="MedScope",
        hub=Hub("gkw0010/SVU-31K", ("*test*",), size=157_000_000_000),
        unconfirmed="the names of its files on the hub",
        listed_size=6381,
        medium=Video,
        max_tokens=LONG_REPLY,
    ),
    replace(
        MANIFEST,
        name="medvideobench",
        folder="MedVideoBench",
        elsewhere="its authors",
        access="unreleased",
        unconfirmed="its layout, as it is unreleased",
    ),
    MANIFEST,
)
