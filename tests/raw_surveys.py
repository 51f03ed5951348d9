"""Generated households, saved as statistics offices lay out their surveys. No figure is real."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import pyreadstat

YES_NO = {1: "Yes", 2: "No"}
OUI_NON = {1: "Oui", 2: "Non"}


def population(seed=0, clusters=60, each=12):
    """Generate clusters of `each` households, with their members, welfare and assets."""
    random, rows = np.random.default_rng(seed), clusters * each
    cluster = np.arange(rows) // each
    wealth = 0.5 * random.normal(size=clusters)[cluster] + random.normal(size=rows)
    size = 1 + random.poisson(3.5, rows)
    real = 400_000 * np.exp(0.5 * wealth + random.normal(0, 0.35, rows)) / size**0.5

    def graded(*steps):
        """Return codes from 1 that rise with wealth."""
        return 1 + np.searchsorted(steps, wealth + random.normal(0, 1.2, rows))

    home = np.repeat(np.arange(rows), size)
    number = np.arange(len(home)) - np.repeat(np.cumsum(size) - size, size) + 1
    age = np.where(
        number < 3, random.integers(18, 85, len(home)), random.integers(0, 25, len(home))
    )
    price = random.uniform(0.8, 1.25, clusters).round(4)[cluster]
    return SimpleNamespace(
        random=random,
        rows=rows,
        cluster=cluster + 101,
        number=np.arange(rows) % each + 1,
        stratum=cluster % 6 + 1,
        region=cluster % 3 + 1,
        urban=cluster % 2 + 1,
        weight=random.uniform(80, 400, clusters).round(3)[cluster],
        size=size,
        adults=(1 + 0.7 * (size - 1) * random.uniform(0.7, 1.2, rows)).round(2),
        price=price,
        real=real.round(2),
        nominal=(real * price * size).round(2),
        food=(real * price * size * random.uniform(0.35, 0.8, rows)).round(2),
        graded=graded,
        owns=lambda step: 3 - graded(step),
        home=home,
        member=number,
        age=age,
        sex=random.integers(1, 3, len(home)),
        relation=np.minimum(number, 3),
        schooling=np.where(age < 5, np.nan, graded(-0.5, 0.7, 1.8)[home]),
    )


def save(path, columns):
    """Write a file. A column is its values, (values, label) or (values, label, value labels)."""
    parts = {name: each if isinstance(each, tuple) else (each,) for name, each in columns.items()}
    frame = pl.DataFrame({name: each[0] for name, each in parts.items()}, nan_to_null=True)
    labels = {
        "column_labels": {name: each[1] for name, each in parts.items() if len(each) > 1},
        "variable_value_labels": {name: each[2] for name, each in parts.items() if len(each) > 2},
    }
    if path.suffix == ".csv":
        frame.write_csv(path)
    else:
        write = pyreadstat.write_dta if path.suffix == ".dta" else pyreadstat.write_sav
        write(frame, str(path), **labels)
    return path


def blank_unless(asked, values):
    return np.where(asked, values, np.nan)


def sprinkled(p, values, code, share=0.02):
    """Replace a random share of the values with a missing code."""
    return np.where(p.random.random(len(values)) < share, code, values)


def coded(*labels):
    """Return value labels for the codes 1, 2 and so on."""
    return dict(enumerate(labels, 1))


def malawi(folder, p):
    """Write English Stata files with text ids, two lines with flags, a roster and items."""
    case = np.array([f"{c}0{n:03}" for c, n in zip(p.cluster, p.number, strict=True)])
    id_ = (case, "Unique Household Identifier")
    grid = p.owns(0.8)
    aggregate = {
        "case_id": id_,
        "ea_id": (p.cluster, "Enumeration area"),
        "region": (p.region, "Region", coded("North", "Central", "Southern")),
        "urban": (p.urban, "Urban/rural", coded("Urban", "Rural")),
        "strata": (p.stratum, "Stratum"),
        "hhsize": (p.size, "Household size"),
        "adulteq": (p.adults, "Adult equivalents"),
        "hh_wgt": (p.weight, "Household sampling weight"),
        "pop_wgt": (p.weight * p.size, "Population weight"),
        "price_indexL": (p.price, "Spatial and temporal price index"),
        "rexp_cat01": (p.food / p.price, "Food/Bev, real annual consumption"),
        "expagg": (p.nominal, "Total nominal annual consumption per household"),
        "rexpagg": (p.real * p.size, "Total real annual consumption per household"),
        "expaggpc": (p.nominal / p.size, "Total nominal annual per capita consumption"),
        "rexpaggpc": (p.real, "Total real annual per capita consumption"),
        "upline": (np.full(p.rows, 101_864.0), "Ultra-poverty line"),
        "pline": (np.full(p.rows, 165_879.0), "Poverty line"),
        "upoor": (100 * (p.real < 101_864), "Ultra-poor"),
        "poor": (1 * (p.real < 165_879), "Poverty status", {0: "Non-poor", 1: "Poor"}),
        "quintile": (1 + np.argsort(np.argsort(p.real)) * 5 // p.rows, "Consumption quintile"),
    }
    housing = {
        "case_id": id_,
        "interviewDate": ([f"2019-{1 + n % 12:02}-15" for n in range(p.rows)], "Date of interview"),
        "lat_mod": (-13 + p.random.random(p.rows), "GPS Latitude"),
        "hh_a13": (p.cluster % 9, "Enumerator code"),
        "hh_f08": (
            sprinkled(p, p.graded(0, 1.5), 98),
            "F08. The roof is made of what material?",
            coded("Grass", "Iron sheets", "Clay tiles") | {98: "Don't know"},
        ),
        "hh_f08_oth": (np.where(p.number == 3, "plastic", ""), "Other (specify)"),
        "hh_f10": (sprinkled(p, p.graded(-1, 0, 1, 2), 99), "How many rooms do you occupy?"),
        "hh_f19": (grid, "Do you have electricity working in your dwelling?", YES_NO),
        "hh_f20": (blank_unless(grid == 1, p.graded(1)), "Is it from ESCOM?", YES_NO),
        "hh_f21": (blank_unless(grid == 1, p.graded(0, 1, 2)), "How many light bulbs are there?"),
        "hh_f25": (blank_unless(grid == 1, p.food.round(-2) / 100), "How much did you last pay?"),
        "hh_f34": (sprinkled(p, p.graded(0, 1, 2) - 1, -9), "How many cell phones do you own?"),
        "hh_b23": (
            p.number % 3 + 1,
            "Which does the head practise?",
            coded("None", "Islam", "Christianity"),
        ),
    }
    roster = {
        "case_id": (case[p.home], id_[1]),
        "PID": (p.member, "Individual ID"),
        "hh_b03": (p.sex, "Sex", coded("MALE", "FEMALE")),
        "hh_b04": (p.relation, "Relationship to head", coded("HEAD", "WIFE/HUSBAND", "CHILD")),
        "hh_b05a": (p.age, "How old is [NAME]? (YEARS)"),
        "hh_b05b": (blank_unless(p.age < 5, p.age * 2), "How old is [NAME]? (MONTHS)"),
        "hh_c09": (
            p.schooling,
            "Highest educational qualification",
            coded("NONE", "PSLC", "JCE", "MSCE"),
        ),
    }
    p.items = {"Mortar/pestle": p.owns(-1), "Bed": p.owns(0), "Radio ('wireless')": p.owns(0.3)}
    p.items["Television"] = p.owns(1.2)
    owned = np.concatenate(list(p.items.values()))
    durables = {
        "case_id": (np.tile(case, 4), id_[1]),
        "hh_l02": (
            np.repeat(np.arange(501, 505), p.rows),
            "D.G. CODE",
            dict(enumerate(p.items, 501)),
        ),
        "hh_l01": (owned, "Does your household own a [ITEM]?", YES_NO),
        "hh_l03": (blank_unless(owned == 1, 1), "How many [ITEM]s do you own?"),
    }
    food = {
        "case_id": (np.tile(case, 3), id_[1]),
        "hh_g02": (np.repeat([1, 2, 3], p.rows), "Item code", coded("Maize", "Chicken", "Goat")),
        "hh_g01": (np.concatenate([p.owns(0) for _ in "abc"]), "Did you consume any?", YES_NO),
        "hh_g05": (np.tile(p.food / 150, 3), "How much did you spend?"),
    }
    files = {
        "hh_mod_b": roster,
        "hh_mod_f": housing,
        "hh_mod_g1": food,
        "hh_mod_l": durables,
        "ihs5_consumption_aggregate": aggregate,
    }
    return [save(folder / f"{name}.dta", columns) for name, columns in files.items()]


def ehcvm(folder, p):
    """Write French SPSS and Stata files with an id of two columns, and a line but no flag."""
    ids = {"grappe": (p.cluster, "Numero grappe"), "menage": (p.number, "Numero menage")}
    welfare = {
        "year": (np.full(p.rows, 2018), "Annee enquete"),
        "hhid": (p.cluster * 1000 + p.number, "Idenfiant menage"),
        **ids,
        "vague": (p.urban, "Vague"),
        "milieu": (p.urban, "Milieu residence", coded("Urbain", "Rural")),
        "hhweight": (p.weight, "Ponderation menage"),
        "hhsize": (p.size, "Taille menage"),
        "eqadu1": (p.adults, "Nbr adultes-equiv. FAO"),
        "hreligion": (
            p.number % 3 + 1,
            "Religion du CM",
            coded("Musulman", "Chrétien", "Animiste"),
        ),
        "hethnie": (p.number % 2 + 1, "Ethnie du CM", coded("Wolof", "Peul")),
        "heduc": (
            p.graded(0, 1, 2),
            "Education du CM",
            coded("Aucun", "Primaire", "Second.", "Sup."),
        ),
        "dali": (p.food, "Conso annuelle alim. menage"),
        "dtot": (p.nominal, "Conso annuelle totale menage"),
        "pcexp": (p.real, "Indicateur de bien-être"),
        "zref": (np.full(p.rows, 186_869.3), "Seuil pauvrete national"),
        "def_spa": (p.price, "Deflateur spatial"),
    }
    housing = {
        "grappe": (p.cluster[1:].astype(float), "Numéro de la grappe"),
        "menage": (p.number[1:].astype(float), "Numéro du ménage"),
        "s11q02": (p.graded(-1, 0, 1)[1:], "11.02. Quel est le nombre de pièces du logement?"),
        "s11q20": (
            sprinkled(p, p.graded(0, 1), 9)[1:],
            "11.20. Quel est le principal matériau du toit?",
            coded("Paille", "Tôles", "Dalle") | {9: "Ne sait pas"},
        ),
        "s11q44": (p.owns(0.5)[1:], "Le ménage a-t-il un téléviseur ?", OUI_NON),
        "s00q28": ([f"Nom {n}" for n in range(1, p.rows)], "Nom et prénom du chef de ménage"),
    }
    return [
        save(folder / "s11_me_sen2018.sav", housing),
        save(folder / "ehcvm_welfare_sen2018.dta", welfare),
    ]


def enigh(folder, p):
    """Write Spanish CSV files with a household's total income, no line, and dwellings."""
    dwelling = np.array([f"0{100_000 + n // 2}" for n in range(p.rows)])
    ids = {"folioviv": dwelling, "foliohog": np.arange(p.rows) % 2 + 1}
    summary = {
        **ids,
        "ubica_geo": p.cluster + 1000,
        "est_socio": p.stratum % 4 + 1,
        "est_dis": p.stratum,
        "upm": p.cluster,
        "factor": p.weight.round(),
        "sexo_jefe": p.sex[p.member == 1],
        "edad_jefe": p.age[p.member == 1],
        "tot_integ": p.size,
        "ing_cor": (p.real * p.size / 10).round(2),
        "ingtrab": (p.food / 10).round(2),
        "tabaco": (p.random.exponential(400, p.rows) * (p.number < 4)).round(2),
    }
    dwellings = {
        "folioviv": dwelling[::2],
        "mat_pisos": np.where(np.arange(p.rows) == 8, "&", p.graded(-1, 1).astype(str))[::2],
        "num_cuarto": p.graded(-1, 0, 1)[::2],
    }
    households = {**ids, "telefono": p.owns(0.5), "num_auto": p.graded(1, 2) - 1}
    people = {name: values[p.home] for name, values in ids.items()}
    people |= {"numren": p.member, "parentesco": p.relation * 100 + 1, "sexo": p.sex, "edad": p.age}
    files = {"viviendas": dwellings, "hogares": households, "poblacion": people}
    files["concentradohogar"] = summary
    return [save(folder / f"{name}.csv", columns) for name, columns in files.items()]


def pof(folder, p):
    """Write Portuguese CSV files with income on each member's row, and rows for items owned."""
    ids = {"UF": p.region + 10, "ESTRATO_POF": p.stratum, "COD_UPA": p.cluster, "NUM_DOM": p.number}
    dwellings = {**ids, "V0202": p.graded(-1, 0, 1), "V0205": p.graded(-2, -1, 0, 1, 2)}
    dwellings["PESO_FINAL"] = p.weight
    people = {name: values[p.home] for name, values in ids.items()}
    people |= {"COD_INFORMANTE": p.member, "V0306": p.relation, "V0403": p.age, "V0404": p.sex}
    people |= {"V0405": p.sex + 1, "RENDA_TOTAL": (p.real * p.size / 200).round(2)[p.home]}
    people["RENDA_DISP_PC"] = (p.real / 200).round(2)[p.home]
    p.owners = [np.flatnonzero(p.owns(step) == 1) for step in (0, 0.5, 1)]
    goods = {name: values[np.concatenate(p.owners)] for name, values in ids.items()}
    goods["V9001"] = np.repeat([1400101, 1400201, 1400301], list(map(len, p.owners)))
    goods["V9005"] = 1 + goods["NUM_DOM"] % 2
    files = {"MORADOR": people, "DOMICILIO": dwellings, "INVENTARIO": goods}
    return [save(folder / f"{name}.csv", columns) for name, columns in files.items()]


def uganda(p):
    """Return columns whose flag follows a total per adult equivalent, and a line by area."""
    line = np.array([150_000.0, 170_000, 200_000])[p.region - 1]
    total = p.real * p.size
    return {
        "HHID": (np.arange(p.rows) + 5000, "Household identifier"),
        "comm": (p.cluster, "EA code"),
        "hsize": (p.size, "Household size"),
        "equiv": (p.adults, "Household Adult Equivalence Scale"),
        "hmult": (p.weight * p.size, "Multiplier"),
        "nrrexp30": (p.nominal, "Monthly household expenditure in market prices"),
        "cpexp30": (total, "Monthly household expenditure in constant prices"),
        "spline": (line, "Poverty line in constant prices"),
        "poor_13": (1 * (total / p.adults < line), "Poverty status"),
        "h9q6": (p.graded(0, 1), "Major floor material", coded("Earth", "Cement", "Tiles")),
    }
