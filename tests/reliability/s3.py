"""An S3-compatible server on loopback, and the settings that point every client at it alone."""

import logging
import os
from contextlib import contextmanager

import pytest


@contextmanager
def s3_server():
    """Gives an fsspec file system. Within the block, `s3://` means this server, in children too."""
    s3fs = pytest.importorskip("s3fs")
    moto = pytest.importorskip("moto.server")
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = moto.ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        patch.setattr("fsspec.config.conf", {"s3": {"endpoint_url": settings["AWS_ENDPOINT_URL"]}})
        s3fs.S3FileSystem.clear_instance_cache()
        try:
            yield s3fs.S3FileSystem(endpoint_url=settings["AWS_ENDPOINT_URL"])
        finally:
            s3fs.S3FileSystem.clear_instance_cache()
            server.stop()
