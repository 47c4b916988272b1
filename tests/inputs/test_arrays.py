import h5py
import numpy as np
import pytest
import scipy.io
from data_support import contents, opened

from negfb_cli.base.refusal import Refusal

X = np.random.default_rng(0).normal(size=(40, 3))


def save_hdf5(path, arrays):
    with h5py.File(path, "w") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values)


def save_matlab_73(path, arrays):
    """HDF5 with reversed axes, behind the header by which MATLAB knows its version."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=np.atleast_2d(values).T)
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
        file["note"] = np.array([[104], [105]], np.uint16)
        file["note"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


ARCHIVES = [
    ("x.npz", lambda path, arrays: np.savez_compressed(path, **arrays)),
    ("x.h5", save_hdf5),
    ("x.mat", scipy.io.savemat),
    ("x.mat", save_matlab_73),
]


def array(file, **keys):
    return {"kind": "array", "file": file} | keys


@pytest.mark.parametrize(("name", "save"), ARCHIVES)
def test_an_archive_needs_dataset_only_if_it_holds_several_arrays(tmp_path, name, save):
    save(tmp_path / name, {"eeg": X, "fs": 250.0})
    np.testing.assert_array_equal(contents(tmp_path, array(name)), X)

    save(tmp_path / name, {"eeg": X, "flipped": -X.T})
    chosen = array(name, dataset="flipped", transpose=True, rows=[5, 30], columns=[2, 0])
    np.testing.assert_array_equal(contents(tmp_path, chosen), -X[5:30, [2, 0]])
    with pytest.raises(Refusal, match=r"dataset: .*eeg \(40 x 3\), flipped \(3 x 40\)"):
        opened(tmp_path, array(name))
    with pytest.raises(Refusal, match="did you mean 'eeg'"):
        opened(tmp_path, array(name, dataset="EEG"))


def test_a_field_of_a_matlab_struct(tmp_path):
    scipy.io.savemat(tmp_path / "x.mat", {"EEG": {"data": X, "times": X[:, 0], "name": "s1"}})
    np.testing.assert_array_equal(contents(tmp_path, array("x.mat", dataset="EEG/data")), X)


@pytest.mark.parametrize(
    "stored", [np.asfortranarray(X), X.astype(">f4"), (X * 99).astype("i2"), X > 0, X[:, 0]]
)
def test_every_real_type_and_layout(tmp_path, stored):
    np.save(tmp_path / "x.npy", stored)
    np.testing.assert_array_equal(contents(tmp_path, array("x.npy")), stored.reshape(40, -1))


@pytest.mark.parametrize(
    ("stored", "keys", "message"),
    [
        (X * 1j, {}, "complex128 values"),
        (np.zeros((4, 3, 2)), {}, "shape is 4 x 3 x 2"),
        (np.zeros((0, 3)), {}, "shape is 0 x 3"),
        (np.array([{}, []], object), {}, "cannot be read"),
        (np.zeros((32, 100_000), "u1"), {}, "transpose: .*probably transposed"),
        (np.zeros((32, 100_000), "u1"), {"transpose": False}, "limit of 4096"),
        (X[None, :, 0], {}, "probably transposed"),
        (X, {"rows": [10, 41]}, "rows: .*there are 40"),
        (X, {"rows": [10, 10]}, "start < stop"),
        (X, {"rows": [1, 2, 3]}, r"\[start, stop\]"),
        (X, {"columns": [3]}, "no column 3"),
        (X, {"columns": ["a"]}, "give numbers"),
        (X, {"dataset": "x"}, "one array"),
        (X, {"delimiter": ";"}, "not text"),
        (X * [1, 0, 1] + 0.1, {"variances": 1}, "column 1 of x.npy is constant"),
    ],
)
def test_refusals(tmp_path, stored, keys, message):
    np.save(tmp_path / "x.npy", stored)
    with pytest.raises(Refusal, match=message):
        opened(tmp_path, array("x.npy", **keys))


def test_few_rows_of_a_tall_array_or_many_sources_are_not_taken_for_transposed(tmp_path):
    values = np.random.default_rng(1).integers(0, 9, (120, 1024), np.uint8)
    np.save(tmp_path / "x.npy", values)
    assert opened(tmp_path, array("x.npy", rows=[0, 5])).signal.count == 1024


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_value_that_is_not_finite_is_located_and_can_be_left_out(tmp_path, bad):
    values = X.copy()
    values[17, 2] = bad
    np.save(tmp_path / "x.npy", values)
    with pytest.raises(Refusal, match=rf"x\.npy: row 17, column 2 .* is {bad}"):
        opened(tmp_path, array("x.npy", rows=[3, None], columns=[1, 2]))
    kept = contents(tmp_path, array("x.npy", rows={"step": 2}))
    np.testing.assert_array_equal(kept, X[::2])


@pytest.mark.parametrize(("name", "save"), [("x.npy", lambda p, a: np.save(p, a["x"])), *ARCHIVES])
def test_a_file_cut_short_is_refused(tmp_path, name, save):
    save(path := tmp_path / name, {"x": X})
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(Refusal, match=f"{name} cannot be read"):
        opened(tmp_path, array(name))


def test_matrices_come_from_the_same_readers(tmp_path):
    mixing = X[:2]
    np.savetxt(tmp_path / "a.csv", mixing, delimiter=",")
    save_matlab_73(tmp_path / "a.mat", {"A": mixing, "B": X})
    sources = {"kind": "gaussian", "count": 3}
    for given in "a.csv", {"file": "a.mat", "dataset": "A"}:
        np.testing.assert_array_equal(opened(tmp_path, sources, mixing=given).mixing, mixing)
    np.save(tmp_path / "nan.npy", mixing * [1, np.nan, 1])
    with pytest.raises(Refusal, match=r"mixing: nan\.npy: row 0, column 1"):
        opened(tmp_path, sources, mixing="nan.npy")
