import tensorflow as tf


@tf.function
def lognormal_loss(sales, mean, scale):
    log_scale = tf.math.log(scale)
    log_sales = tf.math.log(sales)  # log of sales
    return tf.reduce_mean(log_scale + 0.5 * tf.square((log_sales - mean) / scale))
