import pytest

from tfdbg_sql.model.user_code import is_user_code


@pytest.mark.parametrize(
    "path",
    [
        "/home/me/train.py",
        "/home/me/lib/model.py",
        "/home/me/keras/train.py",
        "/tmp/ipykernel_4121/3318842.py",
        "/content/<ipython-input-3-9b1c>",
        r"C:\Users\me\AppData\Local\Temp\ipykernel_12\77.py",
        r"D:\work\python\train.py",
    ],
)
def test_the_users_own_code(path):
    assert is_user_code(path)


@pytest.mark.parametrize(
    "path",
    [
        "/opt/conda/envs/ml/lib/python3.10/site-packages/keras/src/layers/layer.py",
        "/usr/local/lib/python3.10/dist-packages/tensorflow/python/ops/math_ops.py",
        "/opt/conda/lib/python3.11/threading.py",
        r"C:\Users\me\anaconda3\envs\ml\Lib\site-packages\tensorflow\python\eager\execute.py",
        r"C:\Users\me\miniconda3\envs\ml\Lib\asyncio\events.py",
        r"C:\Python311\Lib\runpy.py",
        "/home/me/<frozen runpy>",
        "/tmp/__autograph_generated_filek3j_a9x.py",
    ],
)
def test_library_code(path):
    assert not is_user_code(path)


@pytest.mark.parametrize("pattern", ["my_model", "site-packages/my_model/", "*/my_model/*.py"])
def test_an_installed_model_can_be_claimed(pattern):
    assert is_user_code(r"C:\env\Lib\site-packages\my_model\layers.py", [pattern])
    assert not is_user_code("/env/site-packages/not_my_model/layers.py", [pattern])


def test_a_helper_of_ones_own_can_be_disowned():
    assert not is_user_code("/home/me/utils.py", library_code=["utils.py"])
