import tensorflow as tf

from .likelihood import lognormal_loss


class Trainer:
    def __init__(self, model):
        self.model = model

    @tf.function
    def step(self, features, sales):
        with tf.GradientTape() as tape:
            loss = lognormal_loss(sales, *self.model(features))
        weights = self.model.trainable_variables
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(0.02 * gradient)
        return loss
