BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v1.3.0.a');
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	PRIMARY KEY (study_id), 
	CONSTRAINT studydirection CHECK (direction IN ('NOT_SET', 'MINIMIZE', 'MAXIMIZE'))
);
INSERT INTO "studies" VALUES(1,'other','MINIMIZE');
INSERT INTO "studies" VALUES(2,'main','MAXIMIZE');
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json VARCHAR(2048), 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json VARCHAR(2048), 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json VARCHAR(2048), 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'rate',1.56766771955060683386e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(2,1,'share',7.1518936637241947718e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(3,1,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(4,1,'width',211.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(5,2,'rate',2.44910246340120860142e-02,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(6,2,'share',6.23563696785972343406e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(7,2,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(8,3,'rate',1.56766771955060683386e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(9,3,'share',7.1518936637241947718e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(10,3,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(11,3,'width',211.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(12,4,'rate',2.44910246340120860142e-02,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(13,4,'share',6.23563696785972343406e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(14,4,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(15,5,'rate',5.62793204741516726527e-04,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(16,5,'share',8.91773000782079772186e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(17,5,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(18,6,'rate',1.23204105035627054865e-04,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(19,6,'share',4.77665117321349863566e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(20,6,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(21,6,'width',103.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(22,7,'rate',8.31588910989929726465e-04,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(23,7,'share',3.92784796100829725062e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(24,7,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(25,7,'width',93.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(26,8,'rate',2.23658105391975263291e-04,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(27,8,'share',6.48171872051197195396e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(28,8,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(29,9,'rate',2.14032331409860568371e-02,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(30,9,'share',7.78156750949850484211e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(31,9,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(32,9,'width',208.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(33,10,'rate',0.0821246192225687,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(34,10,'share',7.99158564216723599216e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(35,10,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(36,10,'width',45.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(37,11,'rate',1.32469746474684450798e-02,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(38,11,'share',1.18274425868933219518e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(39,11,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(40,12,'rate',2.12852702353173110078e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(41,12,'share',5.37373229449010669789e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(42,12,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(43,13,'rate',1.22290659470343596876e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(44,13,'share',4.14661939990523586985e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(45,13,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(46,13,'width',219.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(47,14,'rate',8.86487688497313540414e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(48,14,'share',2.16550354424371871431e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(49,14,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(50,15,'rate',1.18893798317730059086e-05,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(51,15,'share',6.17635497075877060169e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(52,15,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(53,16,'rate',7.7497118169747e-05,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(54,16,'share',3.86488981125861941201e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(55,16,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(56,17,'rate',5.33680330275671313544e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(57,17,'share',0.359507900573786,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(58,17,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(59,18,'rate',4.06812541037702840585e-02,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(60,18,'share',9.92803503589738678414e-02,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(61,18,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(62,18,'width',51.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(63,19,'rate',4.09788855418805574026e-03,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(64,19,'share',1.70909585136045150122e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(65,19,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(66,20,'rate',3.27872649833527748507e-05,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(67,20,'share',3.15428350924183864556e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(68,20,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(69,20,'width',156.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(70,21,'rate',0.00190891715848709,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(71,21,'share',4.3860151346232034708e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(72,21,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(73,22,'rate',6.85168004678969599918e-02,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(74,22,'share',6.5279031700549083883e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(75,22,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(76,23,'rate',4.41812573790254572167e-05,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(77,23,'share',6.53108325465398431575e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(78,23,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(79,24,'rate',4.54437699772527385448e-04,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(80,24,'share',4.74697502288412898074e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(81,24,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(82,25,'rate',4.32392681428004886905e-05,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(83,25,'share',1.10375141164305134999e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(84,25,'optimiser',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
INSERT INTO "trial_params" VALUES(85,25,'width',64.0,'{"name": "IntUniformDistribution", "attributes": {"low": 16, "high": 256, "step": 1}}');
INSERT INTO "trial_params" VALUES(86,26,'rate',3.5705227567182882555e-05,'{"name": "LogUniformDistribution", "attributes": {"low": 1e-05, "high": 0.1}}');
INSERT INTO "trial_params" VALUES(87,26,'share',1.96582361680053496755e-01,'{"name": "UniformDistribution", "attributes": {"low": 0, "high": 1}}');
INSERT INTO "trial_params" VALUES(88,26,'optimiser',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["adam", "sgd"]}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json VARCHAR(2048), 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,8,'fail_reason','"Trial 5 failed because of the following error: ValueError()"');
INSERT INTO "trial_system_attributes" VALUES(2,18,'fail_reason','"Trial 15 failed because of the following error: ValueError()"');
INSERT INTO "trial_system_attributes" VALUES(3,27,'fixed_params','{"rate": 0.001}');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json VARCHAR(2048), 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	step INTEGER, 
	value FLOAT, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,1,0.36546767533156);
INSERT INTO "trial_values" VALUES(2,1,2,0.73093535066312);
INSERT INTO "trial_values" VALUES(3,2,1,-3.82721629175264643762e-01);
INSERT INTO "trial_values" VALUES(4,2,2,-7.65443258350529287525e-01);
INSERT INTO "trial_values" VALUES(5,3,1,0.36546767533156);
INSERT INTO "trial_values" VALUES(6,3,2,0.73093535066312);
INSERT INTO "trial_values" VALUES(7,4,1,-3.82721629175264643762e-01);
INSERT INTO "trial_values" VALUES(8,4,2,-7.65443258350529287525e-01);
INSERT INTO "trial_values" VALUES(9,5,1,3.21060922916425128814e-01);
INSERT INTO "trial_values" VALUES(10,5,2,6.42121845832850257629e-01);
INSERT INTO "trial_values" VALUES(11,6,1,-1.64354852179098676057e-01);
INSERT INTO "trial_values" VALUES(12,7,1,2.0284674280052950035e-01);
INSERT INTO "trial_values" VALUES(13,7,2,0.405693485601059);
INSERT INTO "trial_values" VALUES(14,8,1,-1.1217431398648503027e-03);
INSERT INTO "trial_values" VALUES(15,9,1,-1.72161315620950883253e-01);
INSERT INTO "trial_values" VALUES(16,9,2,-3.44322631241901766507e-01);
INSERT INTO "trial_values" VALUES(17,10,1,-5.35157402357166467332e-01);
INSERT INTO "trial_values" VALUES(18,10,2,-1.07031480471433293466e+00);
INSERT INTO "trial_values" VALUES(19,11,1,-5.01921139638444424591e-01);
INSERT INTO "trial_values" VALUES(20,11,2,-1.00384227927688884918e+00);
INSERT INTO "trial_values" VALUES(21,12,1,1.046470305742910889e-01);
INSERT INTO "trial_values" VALUES(22,12,2,2.092940611485821778e-01);
INSERT INTO "trial_values" VALUES(23,13,1,2.7313432649511842909e-01);
INSERT INTO "trial_values" VALUES(24,13,2,5.4626865299023685818e-01);
INSERT INTO "trial_values" VALUES(25,14,1,-3.65561177045730323342e-01);
INSERT INTO "trial_values" VALUES(26,14,2,-7.31122354091460646685e-01);
INSERT INTO "trial_values" VALUES(27,15,1,-6.53602650589351186205e-01);
INSERT INTO "trial_values" VALUES(28,15,2,-1.30720530117870237241e+00);
INSERT INTO "trial_values" VALUES(29,16,1,-3.621127329338935108e-01);
INSERT INTO "trial_values" VALUES(30,17,1,-1.83886647920074031148e-01);
INSERT INTO "trial_values" VALUES(31,17,2,-3.67773295840148062296e-01);
INSERT INTO "trial_values" VALUES(32,18,1,-7.29556991168481605569e-01);
INSERT INTO "trial_values" VALUES(33,19,1,-2.20825279027852761082e-01);
INSERT INTO "trial_values" VALUES(34,19,2,-4.41650558055705522164e-01);
INSERT INTO "trial_values" VALUES(35,20,1,-5.06433229228201553517e-01);
INSERT INTO "trial_values" VALUES(36,20,2,-1.01286645845640310703e+00);
INSERT INTO "trial_values" VALUES(37,21,1,7.89072158954006730446e-02);
INSERT INTO "trial_values" VALUES(38,21,2,1.57814431790801346089e-01);
INSERT INTO "trial_values" VALUES(39,22,1,-5.91503378746295549461e-01);
INSERT INTO "trial_values" VALUES(40,22,2,-1.18300675749259109892e+00);
INSERT INTO "trial_values" VALUES(41,23,1,-3.50826801497308493615e-01);
INSERT INTO "trial_values" VALUES(42,23,2,-0.701653602994617);
INSERT INTO "trial_values" VALUES(43,24,1,6.6085927596944038509e-02);
INSERT INTO "trial_values" VALUES(44,24,2,1.32171855193888077018e-01);
INSERT INTO "trial_values" VALUES(45,25,1,-5.94873262126807800243e-01);
INSERT INTO "trial_values" VALUES(46,25,2,-1.18974652425361560048e+00);
INSERT INTO "trial_values" VALUES(47,26,1,-6.25342916462745868066e-01);
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	value FLOAT, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id), 
	CONSTRAINT trialstate CHECK (state IN ('RUNNING', 'COMPLETE', 'PRUNED', 'FAIL', 'WAITING'))
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE',0.73093535066312,'2027-01-02 19:31:42.509939','2027-01-02 19:31:42.676225');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE',-7.65443258350529287525e-01,'2027-01-02 19:31:42.702939','2027-01-02 19:31:42.772506');
INSERT INTO "trials" VALUES(3,0,2,'COMPLETE',0.73093535066312,'2027-01-02 19:31:42.855267','2027-01-02 19:31:43.008503');
INSERT INTO "trials" VALUES(4,1,2,'COMPLETE',-7.65443258350529287525e-01,'2027-01-02 19:31:43.021464','2027-01-02 19:31:43.070589');
INSERT INTO "trials" VALUES(5,2,2,'COMPLETE',6.42121845832850257629e-01,'2027-01-02 19:31:43.083014','2027-01-02 19:31:43.176480');
INSERT INTO "trials" VALUES(6,3,2,'PRUNED',-1.64354852179098676057e-01,'2027-01-02 19:31:43.203874','2027-01-02 19:31:43.252756');
INSERT INTO "trials" VALUES(7,4,2,'COMPLETE',0.405693485601059,'2027-01-02 19:31:43.270189','2027-01-02 19:31:43.332358');
INSERT INTO "trials" VALUES(8,5,2,'FAIL',NULL,'2027-01-02 19:31:43.355357','2027-01-02 19:31:43.364377');
INSERT INTO "trials" VALUES(9,6,2,'COMPLETE',-3.44322631241901766507e-01,'2027-01-02 19:31:43.367710','2027-01-02 19:31:43.404296');
INSERT INTO "trials" VALUES(10,7,2,'COMPLETE',-Inf,'2027-01-02 19:31:43.417656','2027-01-02 19:31:43.460587');
INSERT INTO "trials" VALUES(11,8,2,'COMPLETE',-1.00384227927688884918e+00,'2027-01-02 19:31:43.496129','2027-01-02 19:31:43.572446');
INSERT INTO "trials" VALUES(12,9,2,'COMPLETE',2.092940611485821778e-01,'2027-01-02 19:31:43.603853','2027-01-02 19:31:43.668288');
INSERT INTO "trials" VALUES(13,10,2,'COMPLETE',5.4626865299023685818e-01,'2027-01-02 19:31:43.692678','2027-01-02 19:31:43.744478');
INSERT INTO "trials" VALUES(14,11,2,'COMPLETE',-7.31122354091460646685e-01,'2027-01-02 19:31:43.768469','2027-01-02 19:31:43.828451');
INSERT INTO "trials" VALUES(15,12,2,'COMPLETE',-1.30720530117870237241e+00,'2027-01-02 19:31:43.855849','2027-01-02 19:31:43.891946');
INSERT INTO "trials" VALUES(16,13,2,'PRUNED',-3.621127329338935108e-01,'2027-01-02 19:31:43.917604','2027-01-02 19:31:43.936885');
INSERT INTO "trials" VALUES(17,14,2,'COMPLETE',-3.67773295840148062296e-01,'2027-01-02 19:31:43.959189','2027-01-02 19:31:44.052477');
INSERT INTO "trials" VALUES(18,15,2,'FAIL',NULL,'2027-01-02 19:31:44.084084','2027-01-02 19:31:44.145126');
INSERT INTO "trials" VALUES(19,16,2,'COMPLETE',-4.41650558055705522164e-01,'2027-01-02 19:31:44.152542','2027-01-02 19:31:44.204491');
INSERT INTO "trials" VALUES(20,17,2,'COMPLETE',-1.01286645845640310703e+00,'2027-01-02 19:31:44.252297','2027-01-02 19:31:44.332550');
INSERT INTO "trials" VALUES(21,18,2,'COMPLETE',1.57814431790801346089e-01,'2027-01-02 19:31:44.372941','2027-01-02 19:31:44.444404');
INSERT INTO "trials" VALUES(22,19,2,'COMPLETE',-1.18300675749259109892e+00,'2027-01-02 19:31:44.471016','2027-01-02 19:31:44.529744');
INSERT INTO "trials" VALUES(23,20,2,'COMPLETE',-0.701653602994617,'2027-01-02 19:31:44.559838','2027-01-02 19:31:44.624414');
INSERT INTO "trials" VALUES(24,21,2,'COMPLETE',1.32171855193888077018e-01,'2027-01-02 19:31:44.652778','2027-01-02 19:31:44.715558');
INSERT INTO "trials" VALUES(25,22,2,'COMPLETE',-1.18974652425361560048e+00,'2027-01-02 19:31:44.736783','2027-01-02 19:31:44.796486');
INSERT INTO "trials" VALUES(26,23,2,'PRUNED',-6.25342916462745868066e-01,'2027-01-02 19:31:44.823733','2027-01-02 19:31:44.848581');
INSERT INTO "trials" VALUES(27,24,2,'WAITING',NULL,'2027-01-02 19:31:44.864411',NULL);
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'2.0.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
COMMIT;
