<?xml version="1.0"?>
<gama-local-adjustment xmlns="http://www.gnu.org/software/gama/gama-local-adjustment">

<description>simulated</description>

<network-general-parameters
   gama-local-version="2.33"
   gama-local-algorithm="envelope"
   gama-local-compiler="GNU C/C++ 12.2"
   axes-xy="sw"
   angles="right-handed"
/>

<network-processing-summary>

<coordinates-summary>
   <coordinates-summary-adjusted>    <count-xyz>4</count-xyz> <count-xy>0</count-xy> <count-z>0</count-z> </coordinates-summary-adjusted>
   <coordinates-summary-constrained> <count-xyz>4</count-xyz> <count-xy>0</count-xy> <count-z>0</count-z> </coordinates-summary-constrained>
   <coordinates-summary-fixed>       <count-xyz>0</count-xyz> <count-xy>0</count-xy> <count-z>0</count-z> </coordinates-summary-fixed>
</coordinates-summary>

<observations-summary>
   <distances>0</distances>
   <directions>6</directions>
   <angles>0</angles>
   <xyz-coords>0</xyz-coords>
   <h-diffs>0</h-diffs>
   <z-angles>6</z-angles>
   <s-dists>6</s-dists>
   <vectors>0</vectors>
   <azimuths>0</azimuths>
</observations-summary>

<project-equations>
   <equations>18</equations>
   <unknowns>14</unknowns>
   <degrees-of-freedom>8</degrees-of-freedom>
   <defect>4</defect>
   <sum-of-squares>2.5336022e+00</sum-of-squares>
   <connected-network/>
</project-equations>

<standard-deviation>
   <apriori>1.0000000e+00</apriori>
   <aposteriori>5.6276130e-01</aposteriori>
   <used>aposteriori</used>

   <probability>0.950</probability>
   <ratio>0.563</ratio>
   <lower>0.522</lower>
   <upper>1.480</upper>
   <passed/>

   <confidence-scale>2.3060041e+00</confidence-scale>
</standard-deviation>

</network-processing-summary>

<coordinates>

<fixed>
</fixed>

<approximate>
   <point> <id>A</id> <X>-5000.000000</X> <Y>-2000.000000</Y> <Z>10.000000</Z> </point>
   <point> <id>B</id> <X>-5030.000000</X> <Y>-2120.000000</Y> <Z>14.000000</Z> </point>
   <point> <id>C</id> <X>-5110.000000</X> <Y>-2060.000000</Y> <Z>9.000000</Z> </point>
   <point> <id>D</id> <X>-5070.000000</X> <Y>-1970.000000</Y> <Z>20.000000</Z> </point>
</approximate>

<!-- capital X,Y,Z denote constrained coordinates -->
<adjusted>
   <point> <id>A</id> <X>-4999.9996734325923171</X> <Y>-1999.9997387923992846</Y> <Z>10.0001369797382882</Z> </point>
   <point> <id>B</id> <X>-5030.0001353040670438</X> <Y>-2120.0003373079266566</Y> <Z>14.0000236954390740</Z> </point>
   <point> <id>C</id> <X>-5109.9999864714891373</X> <Y>-2060.0001122201711041</Y> <Z>8.9999813527681365</Z> </point>
   <point> <id>D</id> <X>-5070.0002047918515018</X> <Y>-1969.9998116795029546</Y> <Z>19.9998579720545031</Z> </point>
</adjusted>

<std-error-ellipses>
<ellipse> <id>A</id> <major>1.9349356776612509e-01</major> <minor>1.5957029206800374e-01</minor> <alpha>9.4143862353004582e-01</alpha> </ellipse>
<ellipse> <id>B</id> <major>1.8718209648888434e-01</major> <minor>1.5650876204820949e-01</minor> <alpha>1.2300547159153254e+00</alpha> </ellipse>
<ellipse> <id>C</id> <major>2.4719910842719894e-01</major> <minor>1.7244609629034652e-01</minor> <alpha>3.0398427368155856e+00</alpha> </ellipse>
<ellipse> <id>D</id> <major>2.4880051997504743e-01</major> <minor>1.5655090110390427e-01</minor> <alpha>8.8183088781361085e-01</alpha> </ellipse>
</std-error-ellipses>

<orientation-shifts>
   <orientation> <id>A</id> <approx>200.000391</approx> <adj>200.000210</adj> </orientation>
   <orientation> <id>B</id> <approx>200.000221</approx> <adj>200.000061</adj> </orientation>
</orientation-shifts>

<!-- upper part of symmetric matrix band by rows -->
<cov-mat>
<dim>14</dim> <band>13</band>
<flt>2.9612499e-02</flt> <flt>5.6992751e-03</flt> <flt>-1.7598397e-03</flt>
<flt>3.0437878e-03</flt> <flt>6.6252812e-03</flt> <flt>-6.3576222e-04</flt>
<flt>-1.0419964e-02</flt> <flt>6.4203538e-03</flt> <flt>-1.4043715e-03</flt>
<flt>-2.2236323e-02</flt> <flt>-1.8744910e-02</flt> <flt>3.7999734e-03</flt>
<flt>8.0922221e-02</flt> <flt>2.5860291e-03</flt> <flt>3.3289939e-02</flt>
<flt>-1.0371523e-03</flt> <flt>7.8650994e-03</flt> <flt>-1.5445637e-02</flt>
<flt>-9.2094396e-04</flt> <flt>8.5975535e-03</flt> <flt>-1.0301317e-02</flt>
<flt>-8.3178111e-04</flt> <flt>-2.2161928e-02</flt> <flt>-7.5429848e-03</flt>
<flt>2.7898774e-03</flt> <flt>1.5313142e-01</flt> <flt>-3.3569679e-02</flt>
<flt>1.2049394e-02</flt> <flt>1.1142287e-04</flt> <flt>-5.7093780e-04</flt>
<flt>-3.7303090e-03</flt> <flt>-5.8044962e-04</flt> <flt>-1.7789863e-04</flt>
<flt>-8.3507377e-03</flt> <flt>2.2288665e-03</flt> <flt>1.7859887e-03</flt>
<flt>3.1652366e-05</flt> <flt>-8.3947527e-03</flt> <flt>-2.8900554e-03</flt>
<flt>2.5672343e-02</flt> <flt>3.3204891e-03</flt> <flt>4.0313964e-04</flt>
<flt>-3.0847469e-02</flt> <flt>-1.2062910e-02</flt> <flt>-1.0415659e-03</flt>
<flt>2.1313382e-03</flt> <flt>8.7732118e-04</flt> <flt>5.2700336e-04</flt>
<flt>3.8237833e-02</flt> <flt>-1.1185097e-01</flt> <flt>3.3859786e-02</flt>
<flt>3.4701797e-04</flt> <flt>-4.9451572e-03</flt> <flt>5.3573031e-04</flt>
<flt>-6.7758908e-04</flt> <flt>-5.0006130e-03</flt> <flt>-1.8949880e-02</flt>
<flt>9.0150890e-04</flt> <flt>-3.3178892e-02</flt> <flt>3.8643036e-02</flt>
<flt>1.5277772e-02</flt> <flt>-9.3523472e-04</flt> <flt>-1.9530782e-04</flt>
<flt>-2.9426524e-03</flt> <flt>1.1678573e-03</flt> <flt>7.6923381e-04</flt>
<flt>-8.6048110e-03</flt> <flt>-5.4417567e-03</flt> <flt>-2.1787695e-03</flt>
<flt>6.0783746e-02</flt> <flt>-3.1698839e-03</flt> <flt>1.1033214e-03</flt>
<flt>-1.9516312e-02</flt> <flt>-4.8251228e-04</flt> <flt>4.1236295e-04</flt>
<flt>1.2655557e-02</flt> <flt>1.6668279e-01</flt> <flt>3.0061309e-02</flt>
<flt>3.4347145e-04</flt> <flt>8.8124397e-03</flt> <flt>-2.0295722e-02</flt>
<flt>2.9734997e-05</flt> <flt>2.2425481e-03</flt> <flt>2.2361432e-02</flt>
<flt>2.7317115e-02</flt> <flt>1.3426160e-03</flt> <flt>1.1658987e-03</flt>
<flt>-1.6023725e-02</flt> <flt>-6.5501890e-03</flt> <flt>2.8292535e-03</flt>
<flt>3.9621297e-02</flt> <flt>1.8350101e-02</flt> <flt>-4.7393397e-03</flt>
<flt>-1.3181561e-01</flt> <flt>-5.7417852e-02</flt> <flt>4.6788586e-02</flt>
<flt>-3.7211213e-03</flt> <flt>-1.2219507e-01</flt> <flt>-2.7434789e-02</flt>
<flt>2.4596883e-02</flt> <flt>2.0386698e-02</flt> <flt>2.2395714e-03</flt>
<flt>1.8500067e+00</flt> <flt>-1.3739327e-01</flt> <flt>1.5879673e+00</flt>
</cov-mat>

<!-- original indexes from the adjustment -->
<original-index>
<ind>2</ind>
<ind>3</ind>
<ind>6</ind>
<ind>4</ind>
<ind>5</ind>
<ind>7</ind>
<ind>8</ind>
<ind>9</ind>
<ind>10</ind>
<ind>11</ind>
<ind>12</ind>
<ind>13</ind>
<ind>1</ind>
<ind>14</ind>
</original-index>

</coordinates>

<observations>

<direction> <from>A</from> <to>B</to>
   <obs>315.5962170000000242</obs> <adj>315.5961917277431326</adj> <stdev>1.5065621291642648</stdev>
   <qrr>1.833</qrr> <f>10.764</f> <std-residual>0.332</std-residual>
   <err-obs>-1.241</err-obs> <err-adj>-0.988</err-adj>
   </direction>
<slope-distance> <from>A</from> <to>B</to>
   <obs>123.7587330000000065</obs> <adj>123.7585166774990739</adj> <stdev>0.3126336152982614</stdev>
   <qrr>0.691</qrr> <f>44.446</f> <std-residual>0.462</std-residual>
   <err-obs>-0.313</err-obs> <err-adj>-0.097</err-adj>
   </slope-distance>
<zenith-angle> <from>A</from> <to>B</to>
   <obs>97.9421447999999799</obs><adj>97.9420806168475480</adj> <stdev>0.9594807095360363</stdev>
   <qrr>6.093</qrr> <f>43.168</f> <std-residual>0.462</std-residual>
   <err-obs>-0.948</err-obs> <err-adj>-0.306</err-adj>
   </zenith-angle>
<direction> <from>A</from> <to>C</to>
   <obs>368.2107614999999896</obs> <adj>368.2107197147554416</adj> <stdev>1.4931294022977961</stdev>
   <qrr>1.960</qrr> <f>11.559</f> <std-residual>0.530</std-residual>
   <err-obs>-1.918</err-obs> <err-adj>-1.500</err-adj>
   </direction>
<slope-distance> <from>A</from> <to>C</to>
   <obs>125.3042120000000068</obs> <adj>125.3040860919975898</adj> <stdev>0.3398421314822986</stdev>
   <qrr>0.635</qrr> <f>39.612</f> <std-residual>0.281</std-residual>
   <err-obs>-0.198</err-obs> <err-adj>-0.072</err-adj>
   </slope-distance>
<zenith-angle> <from>A</from> <to>C</to>
   <obs>100.5081764999999905</obs><adj>100.5081443301847060</adj> <stdev>1.2028898455083854</stdev>
   <qrr>4.431</qrr> <f>28.751</f> <std-residual>0.272</std-residual>
   <err-obs>-0.653</err-obs> <err-adj>-0.332</err-adj>
   </zenith-angle>
<direction> <from>A</from> <to>D</to>
   <obs>25.7761233999999995</obs> <adj>25.7761904575014036</adj> <stdev>1.6075460145737781</stdev>
   <qrr>0.840</qrr> <f>4.782</f> <std-residual>1.300</std-residual>
   </direction>
<slope-distance> <from>A</from> <to>D</to>
   <obs>76.8114860000000022</obs> <adj>76.8118769272839188</adj> <stdev>0.3996659027743675</stdev>
   <qrr>0.496</qrr> <f>28.981</f> <std-residual>0.987</std-residual>
   <err-obs>0.789</err-obs> <err-adj>0.398</err-adj>
   </slope-distance>
<zenith-angle> <from>A</from> <to>D</to>
   <obs>91.6884874999999937</obs><adj>91.6886023302142803</adj> <stdev>1.5442690484837132</stdev>
   <qrr>1.470</qrr> <f>8.530</f> <std-residual>1.683</std-residual>
   <err-obs>7.031</err-obs> <err-adj>5.882</err-adj>
   </zenith-angle>
<direction> <from>B</from> <to>A</to>
   <obs>115.5960469999999845</obs> <adj>115.5960428872778465</adj> <stdev>1.3916069273762248</stdev>
   <qrr>2.885</qrr> <f>17.573</f> <std-residual>0.043</std-residual>
   <err-obs>-0.128</err-obs> <err-adj>-0.087</err-adj>
   </direction>
<slope-distance> <from>B</from> <to>A</to>
   <obs>123.7576650000000029</obs> <adj>123.7585166774990739</adj> <stdev>0.3126336152982614</stdev>
   <qrr>0.691</qrr> <f>44.446</f> <std-residual>1.820</std-residual>
   <err-obs>1.232</err-obs> <err-adj>0.380</err-adj>
   </slope-distance>
<zenith-angle> <from>B</from> <to>A</to>
   <obs>102.0578445000000016</obs><adj>102.0579193831524520</adj> <stdev>0.9594807095360363</stdev>
   <qrr>6.093</qrr> <f>43.168</f> <std-residual>0.539</std-residual>
   <err-obs>1.106</err-obs> <err-adj>0.357</err-adj>
   </zenith-angle>
<direction> <from>B</from> <to>C</to>
   <obs>40.9667874999999952</obs> <adj>40.9667853320082003</adj> <stdev>1.5551377204999202</stdev>
   <qrr>1.364</qrr> <f>7.886</f> <std-residual>0.033</std-residual>
   <err-obs>-0.143</err-obs> <err-adj>-0.121</err-adj>
   </direction>
<slope-distance> <from>B</from> <to>C</to>
   <obs>100.1246649999999931</obs> <adj>100.1249400536413248</adj> <stdev>0.3661602558812144</stdev>
   <qrr>0.577</qrr> <f>34.935</f> <std-residual>0.644</std-residual>
   <err-obs>0.477</err-obs> <err-adj>0.202</err-adj>
   </slope-distance>
<zenith-angle> <from>B</from> <to>C</to>
   <obs>103.1804527000000036</obs><adj>103.1804766325944058</adj> <stdev>1.3976842897068478</stdev>
   <qrr>2.832</qrr> <f>17.213</f> <std-residual>0.253</std-residual>
   <err-obs>0.761</err-obs> <err-adj>0.521</err-adj>
   </zenith-angle>
<direction> <from>B</from> <to>D</to>
   <obs>83.4096190999999862</obs> <adj>83.4096253807139192</adj> <stdev>1.3753312242941040</stdev>
   <qrr>3.027</qrr> <f>18.537</f> <std-residual>0.064</std-residual>
   <err-obs>0.187</err-obs> <err-adj>0.124</err-adj>
   </direction>
<slope-distance> <from>B</from> <to>D</to>
   <obs>155.3589460000000031</obs> <adj>155.3581708798687657</adj> <stdev>0.3577205996074543</stdev>
   <qrr>0.596</qrr> <f>36.435</f> <std-residual>1.784</std-residual>
   <err-obs>-1.301</err-obs> <err-adj>-0.526</err-adj>
   </slope-distance>
<zenith-angle> <from>B</from> <to>D</to>
   <obs>97.5410289999999804</obs><adj>97.5408031576009762</adj> <stdev>0.9756928483570215</stdev>
   <qrr>5.994</qrr> <f>42.208</f> <std-residual>1.639</std-residual>
   <err-obs>-3.391</err-obs> <err-adj>-1.133</err-adj>
   </zenith-angle>

</observations>

</gama-local-adjustment>
