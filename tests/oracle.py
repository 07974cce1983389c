"""Backpropagation in plain float64 NumPy, sharing no code with the engine."""

import numpy as np
from scipy import special

ACTIVATIONS = {
    "sigmoid": (special.expit, lambda z: special.expit(z) * special.expit(-z)),
    "tanh": (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "relu": (lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0)),
    "leaky_relu": (lambda z: np.where(z > 0, z, 0.01 * z), lambda z: np.where(z > 0, 1, 0.01)),
    "gelu": (
        lambda z: z * special.ndtr(z),
        lambda z: special.ndtr(z) + z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi),
    ),
    "erf": (special.erf, lambda z: 2 / np.sqrt(np.pi) * np.exp(-z * z)),
    "sine": (np.sin, np.cos),
    "linear": (lambda z: z, np.ones_like),
}


def splitmix(key, counter):
    bits = (key + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


def stream(seed, epoch, purpose):
    return splitmix(splitmix(splitmix(seed, 0), epoch), purpose)


def row_order(seed, epoch, rows):
    key, order = stream(seed, epoch, 0), []
    for index in range(rows):
        other = (splitmix(key, index) >> 32) * (index + 1) >> 32
        order.append(index)
        order[index], order[other] = order[other], index
    return np.array(order)


def dropout_draws(seed, epoch, layer, rows, units):
    key = stream(seed, epoch, layer)
    bits = np.arange(rows * units, dtype=np.uint32) + np.uint32(key % 2**32)
    bits = (bits ^ bits >> 16) * np.uint32(0x21F0AAAD) ^ np.uint32(key >> 32)
    bits = (bits ^ bits >> 15) * np.uint32(0x735A2D97)
    return (((bits ^ bits >> 15) >> 8) / 2**24).reshape(rows, units)


def cost_and_delta(objective, z, y):
    """Each row's cost, and δᴸ."""
    a = special.expit(z)
    if objective == "QUADRATIC":
        return ((z - y) ** 2).sum(1) / 2, z - y
    if objective == "SIGMOID_QUADRATIC":
        return ((a - y) ** 2).sum(1) / 2, (a - y) * a * (1 - a)
    if objective == "BINARY_CROSS_ENTROPY":
        return -(y * special.log_expit(z) + (1 - y) * special.log_expit(-z)).sum(1), a - y
    return -(y * special.log_softmax(z, 1)).sum(1), special.softmax(z, 1) - y


class Oracle:
    """Parameters are keyed by (layer, name), with the input as layer 0."""

    def __init__(self, model, weights, objective):
        self.model, self.objective = model, objective
        self.depth = len(weights["layers"])
        layers = enumerate([weights.get("input_norm", {}), *weights["layers"]])
        self.p = {(i, name): v.astype(float) for i, layer in layers for name, v in layer.items()}

    def flat(self, parameters=None):
        return np.concatenate([(parameters or self.p)[key].ravel() for key in self.p])

    def scales(self, layer):
        if self.model.parameterization == "standard":
            return 1, 1
        inputs = self.p[layer, "weight"].shape[1]
        return self.model.weight_std / np.sqrt(inputs), self.model.bias_std

    def forward(self, x, masks=None):
        a, saved = x, []
        for layer in range(self.depth + 1):
            below, normal, std, slope = a, None, None, 1
            if layer > 0:
                s, beta = self.scales(layer)
                a = s * below @ self.p[layer, "weight"].T + beta * self.p[layer, "bias"]
            if (layer, "gain") in self.p:
                std = np.sqrt(a.var(1, keepdims=True) + 1e-5)
                normal = (a - a.mean(1, keepdims=True)) / std
                a = self.p[layer, "gain"] * normal + self.p[layer, "shift"]
            if 0 < layer < self.depth:
                function, derivative = ACTIVATIONS[self.model.layers[layer - 1].activation]
                mask = masks[layer - 1] if masks else 1
                a, slope = function(a) * mask, derivative(a) * mask
            saved.append((below, normal, std, slope))
        return a, saved

    def cost(self, x, y):
        return cost_and_delta(self.objective, self.forward(x)[0], y)[0].mean()

    def gradient(self, x, y, masks=None):
        z, saved = self.forward(x, masks)
        delta, gradient = cost_and_delta(self.objective, z, y)[1] / len(x), {}
        for layer, (below, normal, std, slope) in reversed(list(enumerate(saved))):
            delta = delta * slope
            if normal is not None:
                gradient[layer, "gain"] = (delta * normal).sum(0)
                gradient[layer, "shift"] = delta.sum(0)
                g = delta * self.p[layer, "gain"]
                along = (g * normal).mean(1, keepdims=True)
                delta = (g - g.mean(1, keepdims=True) - normal * along) / std
            if layer > 0:
                s, beta = self.scales(layer)
                gradient[layer, "weight"] = s * delta.T @ below
                gradient[layer, "bias"] = beta * delta.sum(0)
                delta = s * delta @ self.p[layer, "weight"]
        return gradient

    def masks(self, training, seed, epoch, rows):
        masks = []
        for index, layer in enumerate(self.model.layers, 1):
            chance = training.dropout if layer.dropout is None else layer.dropout
            draws = dropout_draws(seed, epoch, index, rows, layer.units)
            masks.append((draws >= chance) / (1 - chance))
        return masks

    def train(self, x, y, training, seed):
        n, rate, steps = len(x), training.learning_rate, 0
        batch = n if training.batch_size == "full" else training.batch_size
        first, second = dict.fromkeys(self.p, 0), dict.fromkeys(self.p, 0)
        for epoch in range(training.epochs):
            order = row_order(seed, epoch, n) if batch < n else np.arange(n)
            masks = self.masks(training, seed, epoch, n)
            for start in range(0, n, batch):
                part, steps = slice(start, start + batch), steps + 1
                rows = order[part]
                for key, g in self.gradient(x[rows], y[rows], [m[part] for m in masks]).items():
                    w = self.p[key]
                    if key[1] == "weight":
                        g = g + (training.l2 * w + training.l1 * np.sign(w)) / n
                    if training.optimizer == "momentum":
                        g = first[key] = 0.9 * first[key] + g
                    elif training.optimizer == "adam":
                        first[key] = 0.9 * first[key] + 0.1 * g
                        second[key] = 0.999 * second[key] + 0.001 * g * g
                        spread = np.sqrt(second[key] / (1 - 0.999**steps))
                        g = first[key] / (1 - 0.9**steps) / (spread + 1e-8)
                    else:
                        assert training.optimizer == "sgd"
                    self.p[key] = w - rate * g
