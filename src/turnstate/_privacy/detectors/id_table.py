"""The personal identity and tax numbers of each region, as python-stdnum checks them."""

from enum import IntEnum, auto
from typing import NamedTuple


class Needs(IntEnum):
    """What has to show that a valid number is an id. Its own name before it always does."""

    NOTHING = auto()
    """Its form and its check are too particular to be met by chance."""
    REGION = auto()
    """The mask lists its region."""
    WORD = auto()
    """The mask lists its region, and words such as "my ID" come first, since it has no checksum."""


class Id(NamedTuple):
    region: str
    module: str
    """Its module in stdnum."""
    form: str
    """A pattern, in which ~ is an optional separator."""
    names: str
    """A pattern for what it is called, in lower case."""
    needs: Needs = Needs.REGION


def _digits(least: int, most: int | None = None) -> str:
    """So many digits, in any grouping."""
    return rf"\d(?:~\d){{{least - 1},{(most or least) - 1}}}"


_D = _digits
_CEDULA = "c[eé]dula"
_BIRTH_NUMBER = "rodn[eé] [cč][ií]slo"
_JMBG = "jmbg|јмбг|em[sš]o|ембг"

IDS = (
    Id("AD", "ad.nrt", r"[EF]~\d{6}~[A-Z]", "nrt", Needs.WORD),
    Id("AL", "al.nipt", r"[A-M]\d{8}[A-Z]", "nipt|nuis", Needs.WORD),
    Id("AR", "ar.cuit", r"2\d~\d{8}~\d", "cui[tl]"),
    Id("AR", "ar.dni", r"\d\d?~\d{3}~\d{3}", "dni", Needs.WORD),
    Id("AT", "at.vnr", _D(10), "svnr|(?:sozial)?versicherungsnummer"),
    Id("AT", "at.tin", _D(9), "steuernummer"),
    Id("AU", "au.tfn", _D(8, 9), "tfn|tax file"),
    Id("AZ", "az.voen", _D(10), "vöen"),
    Id("BA", "si.emso", _D(13), _JMBG),
    Id("BE", "be.ssn", _D(11), "rijksregisternummer|registre national|niss|insz"),
    Id("BE", "be.eid", _D(12), "eid"),
    Id("BG", "bg.egn", _D(10), "egn|егн"),
    Id("BG", "bg.pnf", _D(10), "лнч"),
    Id("BR", "br.cpf", r"\d{3}\.\d{3}\.\d{3}-\d\d", "cpf", Needs.NOTHING),
    Id("BR", "br.cpf", _D(11), "cpf"),
    Id("BY", "by.unp", r"[A-Z]{2}\d{7}", "унп"),
    Id("CA", "ca.sin", _D(9), "social insurance|assurance sociale|my sin"),
    Id("CA", "ca.bc_phn", _D(10), "phn|personal health"),
    Id("CH", "ch.ssn", r"756\.\d{4}\.\d{4}\.\d\d", "ahv", Needs.NOTHING),
    Id("CH", "ch.ssn", _D(13), "ahv|avs"),
    Id("CL", "cl.rut", r"\d\d?\.\d{3}\.\d{3}-[\dK]", "rut", Needs.NOTHING),
    Id("CL", "cl.rut", r"\d\d?~\d{3}~\d{3}~[\dK]", "rut"),
    Id(
        "CN",
        "cn.ric",
        r"[1-8]\d{5}~(?:19|20)\d\d~(?:0[1-9]|1[0-2])[0-3]\d~\d{3}[\dX]",
        "身份证|身份證",
        Needs.NOTHING,
    ),
    Id("CO", "co.nit", _D(9, 11), "nit"),
    Id("CR", "cr.cpf", _D(9, 10), _CEDULA, Needs.WORD),
    Id("CR", "cr.cr", _D(11, 12), "dimex", Needs.WORD),
    Id("CU", "cu.ni", _D(11), "carn[eé]t? de identidad", Needs.WORD),
    Id("CZ", "cz.rc", r"\d{6}~\d{4}|\d{6}/\d{3}", _BIRTH_NUMBER),
    Id("DE", "de.idnr", _D(11), r"steuer[ -]?id\w*|identifikationsnummer|idnr|german tax"),
    Id("DE", "de.stnr", _D(10, 13), "steuernummer", Needs.WORD),
    Id("DK", "dk.cpr", r"\d{6}-\d{4}", "cpr"),
    Id("DK", "dk.cpr", _D(10), "cpr|personnummer", Needs.WORD),
    Id("DO", "do.cedula", _D(11), _CEDULA),
    Id("EC", "ec.ci", _D(10), _CEDULA),
    Id("EE", "ee.ik", _D(11), "isikukood"),
    Id("EG", "eg.tn", _D(9), "الرقم الضريبي", Needs.WORD),
    Id("ES", "es.dni", r"\d\d~\d{3}~\d{3}~[A-Z]", r"dni|d\.n\.i|nif"),
    Id("ES", "es.nie", r"[XYZ]~\d~\d{3}~\d{3}~[A-Z]", r"nie|n\.i\.e|nif"),
    Id("FI", "fi.hetu", r"\d{6}[-+A-FU-Y]\d{3}[\dA-Z]", "hetu|henkilötunnus"),
    Id("FR", "fr.nir", rf"{_D(15)}|{_D(5)}~2[AB]~{_D(8)}", "nir|s[eé]curit[eé] sociale|s[eé]cu"),
    Id("FR", "fr.nif", _D(13), "num[eé]ro fiscal"),
    Id("GB", "gb.nhs", _D(10), "nhs"),
    Id("GB", "gb.utr", _D(10), "utr|taxpayer reference"),
    Id("GH", "gh.tin", r"P00\d{7}[\dX]", "taxpayer"),
    Id("GR", "gr.amka", _D(11), "amka|αμκα"),
    Id("GR", "gr.vat", _D(9), "afm|αφμ"),
    Id("GT", "gt.nit", r"\d{6,8}-[\dK]", "nit"),
    Id("HR", "hr.oib", _D(11), "oib"),
    Id("ID", "id.nik", _D(16), "nik|ktp"),
    Id("IE", "ie.pps", r"\d{7}~[A-W][A-Z]?", "ppsn?"),
    Id("IL", "il.idnr", _D(8, 9), 'teudat zehut|זהות|ת"ז'),
    Id("IN", "in_.aadhaar", _D(12), "aadha?ar|आधार"),
    Id("IN", "in_.vid", _D(16), "virtual id"),
    Id("IN", "in_.pan", r"[A-Z]{5}\d{4}[A-Z]", "pan"),
    Id("IN", "in_.epic", r"[A-Z]{3}\d{7}", "voter id"),
    Id("IS", "is_.kennitala", r"\d{6}~\d{4}", "kennitala"),
    Id(
        "IT",
        "it.codicefiscale",
        r"[A-Z]{3} ?[A-Z]{3} ?\d\d[A-Z]\d\d ?[A-Z][\dL-V]{3}[A-Z]",
        "codice fiscale",
        Needs.NOTHING,
    ),
    Id("JP", "jp.in_", _D(12), "マイナンバー|個人番号"),
    Id("KE", "ke.pin", r"A\d{9}[A-Z]", "kra"),
    Id("KR", "kr.rrn", r"\d{6}~\d{7}", "rrn|주민(?:등록)?번호"),
    Id("LT", "lt.asmens", _D(11), "asmens kodas"),
    Id("LV", "lv.pvn", r"[0-3]\d{5}~\d{5}", "personas kods"),
    Id("ME", "si.emso", _D(13), _JMBG),
    Id("MK", "si.emso", _D(13), _JMBG),
    Id("MU", "mu.nid", r"[A-Z]\d{12}[\dA-Z]", "nid"),
    Id("MX", "mx.curp", r"[A-Z]{4}\d{6}[HM][A-Z]{5}[\dA-Z]\d", "curp", Needs.NOTHING),
    Id("MX", "mx.rfc", r"[A-Z]{4}~\d{6}~[\dA-Z]{3}", "rfc"),
    Id("MY", "my.nric", r"\d{6}-\d\d-\d{4}", "nric|mykad"),
    Id("MY", "my.nric", _D(12), "nric|mykad", Needs.WORD),
    Id("MZ", "mz.nuit", _D(9), "nuit"),
    Id("NL", "nl.bsn", _D(9), "bsn|burgerservicenummer"),
    Id("NO", "no.fodselsnummer", _D(11), "f[øo]dselsnummer|personnummer"),
    Id("NZ", "nz.ird", _D(8, 9), "ird"),
    Id("PE", "pe.cui", r"\d{8}(?:~[\dA-K])?", "dni|cui", Needs.WORD),
    Id("PK", "pk.cnic", r"\d{5}-\d{7}-\d", "cnic"),
    Id("PK", "pk.cnic", _D(13), "cnic", Needs.WORD),
    Id("PL", "pl.pesel", _D(11), "pesel"),
    Id("PT", "pt.cc", r"\d{8}~\d~[A-Z]{2}\d", "cart[aã]o de cidad[aã]o"),
    Id("PT", "pt.nif", _D(9), "nif|contribuinte"),
    Id("PY", "py.ruc", r"\d{6,8}-\d", "ruc"),
    Id("RO", "ro.cnp", _D(13), "cnp"),
    Id("RS", "si.emso", _D(13), _JMBG),
    Id("RU", "ru.inn", _D(12), "инн"),
    Id("SE", "se.personnummer", r"(?:19|20)?\d{6}[-+ ]?\d{4}", "personnummer"),
    Id("SI", "si.emso", _D(13), _JMBG),
    Id("SK", "sk.rc", r"\d{6}~\d{4}|\d{6}/\d{3}", _BIRTH_NUMBER),
    Id("SV", "sv.nit", _D(14), "nit"),
    Id("TH", "th.pin", _D(13), "ประชาชน"),
    Id("TR", "tr.tckimlik", _D(11), "kimlik|tckn"),
    Id("UA", "ua.rntrc", _D(10), "рнокпп|іпн"),
    Id("US", "us.itin", r"\d{3}-\d\d-\d{4}", "itin"),
    Id("US", "us.itin", _D(9), "itin", Needs.WORD),
    Id("VE", "ve.rif", r"[VE]~\d{8}~\d", "rif"),
    Id("VN", "vn.mst", _D(10), "mst|mã số thuế"),
    Id("ZA", "za.tin", _D(10), "sars"),
)
