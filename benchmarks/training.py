"""A few steps of TRL's GRPO trainer against the grader's reward, on the CPU.

python benchmarks/training.py DATASET [--model NAME] [--steps 3]

It needs Verus, `torch` and `trl`. It takes the shortest prompts; the trainer prints each step's reward.
"""

import argparse
import tempfile

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import lift

SAMPLES = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=3)
    given = parser.parse_args()
    with lift.Grader(given.dataset) as grader, tempfile.TemporaryDirectory() as out:
        rows = sorted(grader.prompts(), key=lambda row: len(row["prompt"][0]["content"]))
        config = GRPOConfig(
            out,
            max_steps=given.steps,
            num_generations=SAMPLES,
            per_device_train_batch_size=SAMPLES,
            max_completion_length=96,
            use_cpu=True,
            bf16=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
        )
        tasks = Dataset.from_list(rows[: given.steps])
        GRPOTrainer(given.model, reward_funcs=grader.reward, args=config, train_dataset=tasks).train()


if __name__ == "__main__":
    main()
