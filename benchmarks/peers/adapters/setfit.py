"""SetFit: contrastive fine-tuning of the encoder, then its default head, a logistic regression. It never rejects."""

import tempfile

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.peers.protocol import MODEL, Answer, Task


class Adapter:
    def __init__(self, task: Task) -> None:
        self._model = SetFitModel.from_pretrained(MODEL, device="cpu")
        self._seed, self._steps = task.seed, task.setfit_steps

    def fit(self, texts: list[str], labels: list[str]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            arguments = TrainingArguments(
                output_dir=folder,
                max_steps=self._steps or -1,
                seed=self._seed,
                report_to="none",
                save_strategy="no",
                show_progress_bar=False,
            )
            examples = Dataset.from_dict({"text": texts, "label": labels})
            Trainer(model=self._model, args=arguments, train_dataset=examples).train()

    def answer(self, texts: list[str]) -> list[Answer]:
        classes = self._model.model_head.classes_
        probabilities = self._model.predict_proba(texts, as_numpy=True, show_progress_bar=False)
        return [Answer(str(classes[row.argmax()]), [float(row.max())]) for row in probabilities]

    def decide(self, text: str) -> object:
        return self.answer([text])
