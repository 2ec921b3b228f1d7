"""Trains one of MultiVae's models, and clusters its joint latents with k-means. It runs in MultiVae's environment."""

import json
import sys
import time

import numpy as np
import torch
from multivae import models
from multivae.data import MultimodalBaseDataset
from sklearn.cluster import KMeans

CHECKPOINTS, BATCH, SCALE = (2, 5, 10, 20, 40), 64, 8.0
BUDGET = 40.0  # Seconds of training.


def main(file: str, name: str, seed: int) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    tables = np.load(file)
    train, test = (
        {key.split("/")[1]: SCALE * torch.tensor(tables[key]).float() for key in tables if key.startswith(part)}
        for part in ("train", "test")
    )
    settings = {
        "n_modalities": len(train),
        "input_dims": {key: rows.shape[1:] for key, rows in train.items()},
        "latent_dim": 10,
    }
    if name != "MoPoE":
        settings |= {"modalities_specific_dim": 10, "K": 1}
    model = getattr(models, name)(getattr(models, f"{name}Config")(**settings))
    optimiser, seconds, results = torch.optim.Adam(model.parameters(), 1e-3), 0.0, []
    for epoch in range(1, CHECKPOINTS[-1] + 1):
        began = time.process_time()
        for rows in torch.randperm(len(next(iter(train.values())))).split(BATCH):
            optimiser.zero_grad()
            model(MultimodalBaseDataset({key: table[rows] for key, table in train.items()})).loss.backward()
            optimiser.step()
        seconds += time.process_time() - began
        if epoch in CHECKPOINTS or seconds > BUDGET:
            with torch.no_grad():
                known, new = (
                    model.encode(MultimodalBaseDataset(part), return_mean=True).z.numpy() for part in (train, test)
                )
            results.append((seconds, KMeans(10, n_init=10, random_state=seed).fit(known).predict(new).tolist()))
        if seconds > BUDGET:
            break
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
