"""The words of surveyors' tables in English, German and Chinese. To know another, add it here.

Words are in lower case with no spaces or punctuation, and ä, ö, ü, ß are ae, oe, ue, ss.
A title is built from them: "SD Easting [m]" is a word for sigma, one for east, and a unit.
"""

AXES = {
    "east": "east easting eastings e rechtswert rechts ost ostwert 东 東 横 橫",
    "north": "north northing northings n hochwert hoch nord nordwert 北 纵 縱",
    "up": "up u h height heights ht hgt elevation elev el level rl altitude alt vertical hoehe "
    "hohe kote 高程 高 标高 大地高 正常高 正高 高度 垂直 竖向",
    "x": "x",
    "y": "y",
    "z": "z",
    "latitude": "latitude lat breite 纬度 緯度",
    "longitude": "longitude lon long lng laenge 经度 經度",
}

# Letters that mean something only beside each other: each set of titles, and what they become.
LETTER_SETS = (
    {"r": "east", "h": "north"},
    {"b": "latitude", "l": "longitude"},
    {"e": "major", "f": "minor", "t": "azimuth"},
    {"e": "major", "f": "minor", "φ": "azimuth"},
    {"a": "major", "b": "minor", "t": "azimuth"},
    {"a": "major", "b": "minor", "φ": "azimuth"},
    {"a": "major", "b": "minor", "phi": "azimuth"},
    {"a": "major", "b": "minor", "theta": "azimuth"},
    {"a": "major", "b": "minor", "azimuth": "azimuth"},
)

# The same for standard deviations: in "sR, sH" H is the northing, in "HRMS, VRMS" the position.
SIGMA_PAIRS = ({"r": "east", "h": "north"}, {"h": "horizontal", "v": "up"}, {"hz": "hz", "v": "up"})
HORIZONTAL = "horizontal horiz hz position plan 2d lage 平面 水平"

# Words that go before or after one axis, or two.
PRECISION = {
    "sigma": "sd s m σ sigma sig std stdev stddev sdev standarddeviation standarddeviations "
    "stddeviation standarderror stderr stderror rms rmse standardabweichung standardabw stdabw "
    "stabw mittlererfehler precision accuracy genauigkeit 精度 中误差 中誤差 标准差 标准偏差",
    "variance": "var variance varianz 方差",
    "correlation": "corr correlation rho ρ r korr korrelation 相关系数",
    "covariance": "cov covariance c kov kovarianz 协方差",
    "cofactor": "q cofactor kofaktor 协因数 权倒数",
}

NAME_OR_SERIAL = "id 编号 no nr number nummer item"

# Whole titles. Of several columns that could hold the names, the one listed first here does.
TITLES = {
    "point": "pointname punktname 点名 點名 点名称 测点名称 测点名 stationname point pointid "
    "pointno pointnr pointnumber pointnum pt ptid ptno ptname pnt pid punkt punktnummer punktnr "
    "punktid pkt pktnr pktnummer pnr 点号 點號 点位编号 测点编号 测点号 测点 监测点 监测点号 "
    "监测点编号 观测点 观测点号 观测点编号 点编号 点位 target targetid prism marker mark "
    "messpunkt objektpunkt hoehenpunkt 沉降点 沉降点号 沉降观测点 水准点 monitoringpoint "
    "benchmark bm bolt monument station stationid stn sta site 站名 测站 name names 名称 "
    f"bezeichnung label {NAME_OR_SERIAL}",
    "serial": "序号 序號 lfdnr index row serial serialno",
    "role": "role rolle",
    "type": "type pointtype kind typ art punktart 类型 点类型 类别 点位类型 性质 角色",
    "is_reference": "reference isreference ref referenz 基准点 是否基准点",
    "in_datum": "indatum datumpoint datumspunkt",
    "date": "date datetime timestamp surveydate observationdate observed datum messdatum "
    "zeitpunkt 日期 观测日期 测量日期 监测日期 日期时间",
    "time": "time timeofday uhrzeit zeit 时间 观测时间 测量时间 监测时间",
    "epoch": "epoch epoche campaign cycle 期次 期数 周期 观测期次",
    "sd_position": "mp sp σp sdp sdposition sigmap pointerror positionerror helmert punktfehler "
    "lagefehler 点位中误差 点位中误差mp 點位中誤差 点位误差 平面中误差",
    "major": "major semimajor majoraxis semimajoraxis ellipsea grossehalbachse 长半轴 长轴 "
    "长半轴a 长半轴e 长轴e",
    "minor": "minor semiminor minoraxis semiminoraxis ellipseb kleinehalbachse 短半轴 短轴 "
    "短半轴b 短半轴f 短轴f",
    "azimuth": "azimuth az bearing orientation azimuthmajor azimuthofmajoraxis majorazimuth "
    "richtung richtungswinkel azimut 方位角 长轴方位 长轴方位角 长轴方向 长半轴方位角",
}

# Words that add nothing to a title.
FILLERS = (
    "coordinates coordinate coords coord koordinaten koordinate koord adjusted adj final "
    "ausgeglichene ausgeglichen grid local orthometric ortho ellipsoidal ellip ellipsoidische "
    "geodetic reduced values value errorellipse fehlerellipse ellipse 误差椭圆 坐标 座标 坐標 "
    "座標 平差后 平差值 平差 本次 本期 实测 方向 向 值 current new aktuelle aktuell neu"
)
# Titles with one of these words hold no coordinate or precision of the survey in hand.
ASIDE = (
    "initial previous baseline original approx approximate provisional design hoehealt naeherung "
    "初始 上次 上期 首次 近似 设计 "
    "displacement displacements movement settlement difference diff change residual residuals "
    "correction cumulative rate delta δ dx dy dz dh de dn du verschiebung setzung differenz "
    "verbesserung 位移 沉降 下沉 变化 变形 改正 累计 速率 高差 "
    "chainage distance bs is fs rise fall pdop hdop vdop gdop temperature temp temperatur strecke "
    "angle winkel geoid xi eta 里程 距离 边长 温度 后视 前视 角度 观测角 水平角 左角 右角 增量"
)
GEOCENTRIC = "geocentric ecef geozentrisch 地心 空间直角"

UNITS = {
    "m": "m metre metres meter meters 米 masl maod mnn mnhn muem muenn muenhn",
    "dm": "dm",
    "cm": "cm centimetres centimeters zentimeter 厘米",
    "mm": "mm millimetre millimetres millimeter millimeters 毫米",
    "km": "km",
    "µm": "μm um",
    "ft": "ft feet foot ift intft intlft intlfeet internationalfeet internationalfoot",
    "us-ft": "usft ftus sft usfeet ussurveyfeet ussurveyfoot ussurveyft surveyfeet surveyfoot",
    "in": "in inch inches",
    "deg": "° deg degree degrees dd 度",
    "gon": "gon",
    "rad": "rad",
    "dms": "dms ddmmss ddmmsss 度分秒",
}

ROLES = {
    "reference": "reference ref referencepoint control controlpoint referenz referenzpunkt "
    "stuetzpunkt festpunkt 基准点 基准 基準點 参考点 控制点",
    "fixed": "fixed fix held fest 固定 固定点 已知点",
    "object": "object obj objectpoint monitoring monitoringpoint monitor target objekt "
    "objektpunkt neupunkt 监测点 变形点 观测点 工作基点",
}
YES = "yes y true 1 x ja 是"

# How a row below the points may begin: with numbers under the points' own, or without.
TOTALS = (
    "total totals sum mean average max maximum min minimum count stdev stddev standarddeviation "
    "summe gesamt mittel mittelwert 合计 总计 平均 平均值 最大值 最小值"
)
SIGNATURES = (
    "note notes remarks page end checked computed surveyed signed signature approved prepared "
    "geprueft bearbeiter aufgestellt unterschrift seite 备注 说明 注 计算 计算者 校核 复核 审核 "
    "检查 观测 记录 制表 精度指标"
)

# The keys of `#` lines.
FACTS = {
    "version": "deformonepoch",
    "date": "date surveydate observationdate messdatum 日期 观测日期 测量日期 监测日期",
    "datum": "datum",
    "defect": "defect datumdefect defekt 秩亏",
    "dof": "dof degreesoffreedom redundancy freiheitsgrade redundanz 自由度 多余观测数",
    "variance_factor": "variancefactor varianzfaktor 方差因子",
    "sigma0": "sigma0 σ0 s0 m0 单位权中误差",
    "crs": "crs",
    "axes": "axes",
    "unit": "unit units einheit 单位",
    "gnss": "gnss",
    "covariance": "covariance",
    "names": "nameencoding",
    "note": "readernote",
}

MONTHS = (
    "jan january januar jaenner",
    "feb february februar",
    "mar march maer maerz mrz",
    "apr april",
    "may mai",
    "jun june juni",
    "jul july juli",
    "aug august",
    "sep sept september",
    "oct october okt oktober",
    "nov november",
    "dec december dez dezember",
)
