"""The paper's LSTM: one layer of 256 that reads a patient's visits in order, then 64 units."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from models.core.folds import splits
from models.core.model import Model, Prediction, both_classes
from models.core.sample import Ints, Sample
from models.core.standardiser import Standardiser

MEMORY_UNITS = 256
DENSE_UNITS = 64
BATCH_PATIENTS = 32
MAX_EPOCHS = 30
PATIENCE_EPOCHS = 3
VALIDATION_PARTS = 10
"""One part of the training patients decides when to stop, as the paper's 7.5 of 77.5% did."""


class Network(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.memory = nn.LSTM(features, MEMORY_UNITS, batch_first=True)
        self.dense = nn.Sequential(
            nn.Linear(MEMORY_UNITS, DENSE_UNITS), nn.ReLU(), nn.Linear(DENSE_UNITS, 1)
        )

    def forward(self, histories: list[Tensor]) -> Tensor:
        """Log-odds for every visit. Padding comes after a patient's visits, so none sees it."""
        states, _ = self.memory(pad_sequence(histories, batch_first=True))
        visits = torch.tensor([len(history) for history in histories])
        return self.dense(states[torch.arange(states.shape[1]) < visits[:, None]]).squeeze(1)


class Lstm(Model):
    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, sample: Sample) -> Self:
        torch.set_num_threads(1)
        torch.manual_seed(self.seed)
        self.standardise = Standardiser.fitted_to(sample.x)
        self.network = Network(len(sample.features))
        optimiser = torch.optim.Adam(self.network.parameters())
        train, validation = map(sample.rows, splits(sample, self.seed, VALIDATION_PARTS)[0])
        batches, rng = list(self._batches(train)), np.random.default_rng(self.seed)

        best_loss, best_epoch, best = np.inf, 0, self.network
        for epoch in range(MAX_EPOCHS):
            for batch in rng.permutation(len(batches)):
                rows, histories = batches[batch]
                optimiser.zero_grad()
                _loss(self.network(histories), train.y[rows]).backward()
                optimiser.step()
            loss = float(_loss(self._log_odds(validation), validation.y))
            if loss < best_loss:
                best_loss, best_epoch, best = loss, epoch, deepcopy(self.network)
            elif epoch - best_epoch == PATIENCE_EPOCHS:
                break
        self.network = best
        return self

    def predict(self, sample: Sample) -> Prediction:
        return Prediction.likeliest(both_classes(self._log_odds(sample).double().sigmoid().numpy()))

    @torch.no_grad()
    def _log_odds(self, sample: Sample) -> Tensor:
        log_odds = torch.empty(len(sample))
        for rows, histories in self._batches(sample):
            log_odds[rows] = self.network(histories)
        return log_odds

    def _batches(self, sample: Sample) -> Iterator[tuple[Ints, list[Tensor]]]:
        """Patients with about as many visits go together, so that little is padding."""
        x = torch.from_numpy(self.standardise(sample.x)).float()
        starts = np.flatnonzero(np.diff(sample.patients)) + 1
        patients = sorted(np.split(np.arange(len(sample)), starts), key=len)
        for first in range(0, len(patients), BATCH_PATIENTS):
            batch = patients[first : first + BATCH_PATIENTS]
            yield np.concatenate(batch), [x[rows] for rows in batch]


def _loss(log_odds: Tensor, y: Ints) -> Tensor:
    """Summed, so that a visit counts the same in a batch of short histories as of long ones."""
    return nn.functional.binary_cross_entropy_with_logits(
        log_odds, torch.tensor(y, dtype=torch.float32), reduction="sum"
    )
