"""The classification paper's recipe as a plain script: the peer of `classifysettlements`."""

import warnings

import numpy as np
from catboost import CatBoostClassifier
from imblearn.over_sampling import SMOTE
from joblib import Parallel, delayed
from lightgbm import LGBMClassifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier

BOOSTERS = ("xgboost", "lightgbm", "catboost")


def candidates(rounds):
    boosting = {"n_estimators": rounds, "learning_rate": 0.05, "random_state": 0}
    return {
        "logistic": LogisticRegression(max_iter=500, class_weight="balanced"),
        "lda": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
        "svm": SVC(class_weight="balanced", probability=True, random_state=0),
        "forest": RandomForestClassifier(300, n_jobs=1, random_state=0),
        "xgboost": XGBClassifier(max_depth=6, subsample=0.8, n_jobs=1, **boosting),
        "lightgbm": LGBMClassifier(num_leaves=31, n_jobs=1, verbose=-1, **boosting),
        "catboost": CatBoostClassifier(
            depth=6,
            loss_function="MultiClass",
            thread_count=1,
            verbose=False,
            allow_writing_files=False,
            **boosting,
        ),
    }


def fold_votes(X, y, test, rounds):
    prepare = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[~test])
    rows, labels = SMOTE(random_state=0).fit_resample(prepare.transform(X[~test]), y[~test])
    votes = np.zeros((len(y), y.max() + 1))
    for name, model in candidates(rounds).items():
        with warnings.catch_warnings(action="ignore"):
            probabilities = model.fit(rows, labels).predict_proba(prepare.transform(X[test]))
        if name in BOOSTERS:
            votes[test] += probabilities
    return votes


def held_out_classes(X, y, folds, cores, rounds=500):
    """Fits all seven on each fold, and returns the soft vote of the three boosters.

    The cores take a fold each: on so small a table, threads within a booster only slow it down.
    """
    jobs = (delayed(fold_votes)(X, y, folds == fold, rounds) for fold in np.unique(folds))
    return sum(Parallel(cores)(jobs)).argmax(axis=1)
