"""Load a dataset as its users will: with `datasets`, `mlcroissant` and TRL, which must be installed.

python benchmarks/publishing.py DATASET OTHER [--model NAME]

OTHER is a dataset with other `type` tasks. Both are loaded from folders of one name, through one cache.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

import mlcroissant
import polars as pl
from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

import lift


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path, nargs=2)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for index, dataset in enumerate(given.datasets):
            copy = Path(scratch, str(index), "tasks")
            shutil.copytree(dataset / "data", copy / "data")
            shutil.copy(dataset / "README.md", copy)
            loaded = load_dataset(str(copy), "type", split="test", cache_dir=f"{scratch}/cache")
            rows = pl.read_parquet(copy / "data/type/test.parquet")
            print(f"`datasets` gives the rows of {dataset}: {list(loaded['prompt']) == list(rows['prompt'])}")
        records = mlcroissant.Dataset(given.datasets[0] / "croissant.json").records("type-test")
        print(f"`mlcroissant` validates the metadata, and reads {sum(1 for _ in records)} `type` tasks")
        lift.export_dataset(given.datasets[0], f"{scratch}/chat", format="chat")
        sft, rl = (
            load_dataset(f"{scratch}/chat/{use}", split="test[:8]", cache_dir=f"{scratch}/cache")
            for use in ("sft", "rl")
        )
        settings = {"use_cpu": True, "bf16": False, "report_to": "none"}
        for trainer in (
            SFTTrainer(given.model, SFTConfig(scratch, **settings), train_dataset=sft),
            GRPOTrainer(given.model, lambda **_: [], GRPOConfig(scratch, **settings), train_dataset=rl),
        ):
            print(f"{type(trainer).__name__} makes {len(list(trainer.get_train_dataloader()))} batches")


if __name__ == "__main__":
    main()
