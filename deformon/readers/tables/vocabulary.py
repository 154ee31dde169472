"""The words of surveyors' tables in English, German and Chinese. To know another, add it here.

Words are in lower case with no spaces or punctuation, and ä, ö, ü, ß are ae, oe, ue, ss.
A title is built from them: "SD Easting [m]" is a word for sigma, one for east, and a unit.
"""

AXES = {
    "east": "east easting eastings e rechtswert rechts ost ostwert 东 東 横 橫",
    "north": "north northing northings n hochwert hoch nord nordwert 北 纵 縱",
    "up": "up u h height heights ht hgt elevation elev el level rl altitude alt vertical hoehe "
    "hohe kote orthhoehe ellhoehe orthheight ellheight "
    "高程 高 标高 大地高 正常高 正高 高度 垂直 竖向",
    "along": "along",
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
    "type": "type pointtype kind typ art punktart 类型 点类型 类别 点位类型 性质 角色 属性 "
    "category class function",
    "unit": "unit units einheit 单位",
    "system": "csname crs coordinatesystem koordinatensystem 坐标系",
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
    "ausgeglichene ausgeglichen grid local orthometric ortho ellipsoidal ellipsoid "
    "ellip ellipsoidische "
    "geodetic reduced values value errorellipse fehlerellipse ellipse 误差椭圆 坐标 座标 坐標 "
    "座標 平差后 平差值 平差 本次 本期 实测 方向 向 值 current today new aktuelle aktuell neu"
)
# What titles and the text around a table speak of. These words are looked for within the text:
# _ stands for any gap, and a Latin word of under six letters must stand alone.
TOPICS = {
    "load": "water_level water_elevation water_table waterlevel reservoir_level reservoir "
    "groundwater piezometer piezometric pressure force forces stress strain load loads rain "
    "rainfall precipitation temperature temp temperatur humidity fill_height storeys floors rwl "
    "gwl gwt wasserstand stauhoehe pegel kraft druck niederschlag lluvia pluie pioggia fuerza "
    "水位高程 水位标高 水位变化 水位 轴力 内力 拉力 应力 应变 压力 荷载 降雨 雨量 温度 气温 湿度 "
    "tilt 倾角 层数 填土高度 填筑高度 kn kpa mpa °c °f με",
    "other": "approx approximate provisional design naeherung residual correction verbesserung "
    "chainage distance bs is fs rise fall pdop hdop vdop gdop strecke angle winkel geoid xi eta "
    "days tage jours dias giorni "
    "elapsed battery voltage limit threshold trigger allowable tolerance grenzwert action_level "
    "alarm warning next printed report_date "
    "installed calibration weather observer status 近似 设计 改正 高差 里程 距离 边长 后视 前视 "
    "角度 观测角 水平角 左角 右角 天数 间隔 环号 预警 报警 控制值 下次 工况 状态 进度 仪器 天气",
    "rate": "rate rates velocity speed geschwindigkeit per_day per_week per_month per_year "
    "vitesse velocidad 速率 速度",
    "increment": "incremental increments increment since_previous since_the_previous since_last "
    "since_the_last from_previous between_surveys per_period this_period this_week this_month "
    "zur_vormessung partial parcial parziale zuwachs "
    "较上次 与上次 增量 单次 各期沉降 各次沉降 本次沉降 本期沉降 本次下沉 本次变化 本期变化 "
    "本次位移 本期位移 本次变形 本次收敛 本次水平位移 本次竖向位移",
    "initial": "initial baseline original first zero nullmessung inicial iniziale "
    "nulmeting 初始 初值 首次 初测 初期 原始",
    "previous": "previous prev last alt vormessung vorige anterior precedent précédent предыдущ "
    "上次 上期 前次 前回",
    "current": "current this 本次 本期 今回",
    "period": "daily weekly monthly yearly annual monatliche mensuels mensual 每日 每周 每月",
    "cumulative": "cumulative accumulated cumul cum total to_date gesamt kumuliert acumulado "
    "cumulato 累计 累計 累积 累積 总",
    "settlement": "settlements settlement subsidence setzungen setzung senkung zetting zakking "
    "tassement cedimenti cedimento asentamiento asiento recalque осадк 沉降 下沉 沉陷 沉下 沈下",
    "heave": "heave uplift hebung 隆起 上升 上抬 上浮 抬升 回弹",
    "change": "displacements displacement movements movement deformation difference diff changes "
    "change delta δ verschiebung verformung differenz aenderung deplacement déplacement "
    "desplazamiento spostamento 位移 变化 变形 変位",
    "along": "horizontal lateral radial tangential convergence konvergenz crack cracks "
    "crackwidth rissbreite rissweite fissur fessur grieta 净空 周边位移 "
    "pendulum extensometer inclinometer orizzontale горизонт 水平 收敛 裂缝 径向 切向 "
    "测斜 坑内 侧向 inward towards deflection",
    "width": "width widths opening ouverture 宽度",
    "reading": "measured readings reading values value messwert 测值 读数 观测值 监测值",
}
MISSED = (
    "遮挡|破坏|缺测|离线|欠測|缺測|未测|损坏|被毁|"
    "(?i:destroyed|damaged|blocked|obstructed|no access|not read|offline|zerstört)"
)
"""A pattern for what stands in the place of a reading that was missed."""
GEOCENTRIC = "geocentric ecef geozentrisch 地心 空间直角"

UNITS = {
    "m": "m metre metres meter meters 米 masl maod mnn mnhn muem muenn muenhn",
    "dm": "dm",
    "cm": "cm centimetres centimeters zentimeter 厘米",
    "mm": "mm мм millimetre millimetres millimeter millimeters 毫米",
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
    "benchmark bm tbm datum stable stuetzpunkt festpunkt hoehenfestpunkt 基准点 基准 基準點 参考点 "
    "控制点 基点 水准基点 工作基点",
    "fixed": "fixed fix held fest 固定 固定点 已知点",
    "object": "object obj objectpoint monitoring monitoringpoint monitor target objekt "
    "objektpunkt neupunkt 监测点 变形点 观测点 沉降点",
}
YES = "yes y true 1 x ja 是"

# How a row below the points may begin: with numbers under the points' own, or without.
TOTALS = (
    "total totals sum mean average max maximum min minimum count stdev stddev standarddeviation "
    "avg summe gesamt mittel mittelwert 合计 总计 平均 最大 最小 预警值 报警值 控制值"
)
SIGNATURES = (
    "note notes remarks page end checked computed surveyed signed signature approved prepared "
    "geprueft bearbeiter aufgestellt unterschrift seite 备注 说明 注 计算 计算者 校核 复核 审核 "
    "检查 观测 记录 制表 精度指标 结论 测量 编制"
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
