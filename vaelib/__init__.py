"""A small variational autoencoder library, written to be read beside the course's notebooks.

Six files are the model. Read them in this order:

    layers.py         a dense layer, and its starting weights
    distributions.py  densities, samples and the KL divergence
    parts.py          the encoder, posterior, prior, decoder and likelihood
    objectives.py     those five joined, and the bounds on log p(x)
    optimizers.py     Adam and Adagrad
    model.py          the VAE, which holds the weights and the data's units

Then training/fit_step.py makes one step of training from them. The other loose files can wait:
noise.py and queries.py turn expressions into numbers, images.py has the parts for pictures,
linear_path.py is what `fit` falls back on, and storage.py saves a model.
"""

import lazy_loader

# The names are listed in __init__.pyi, and each module is imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
