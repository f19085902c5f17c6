#include "code/vocabulary.h"

const char vocabulary_ignored[] =
    "about actually again also am an and any are aren as at be because been being but by bye can "
    "cannot cool could did didn do does doesn doing don even for from good goodbye got great had "
    "has have having he hello here hey hi his how however if in instead into is isn it its just "
    "let lets like ll me might more morning much must my need needs nice no nor not now of ok "
    "okay on only or our please rather re really say seem seems shall she should shouldn so some "
    "something still such sure tell than thank thanks that the their them then there these they "
    "thing this those though to too us ve very via want wants was wasn we were what when where "
    "whether which while who why will with without won would yes you your";

const char vocabulary_work[] =
    "add adds added allow avoid broken bug change changes changed convert correct crash crashes "
    "debug deprecate drop ensure extract fail failed failing fails failure feat fix fixed fixes "
    "handle implement improve incorrect introduce make makes migrate move optimize prevent "
    "refactor remove rename replace rewrite simplify support update wrong";

const char vocabulary_weak[] =
    "commit list show "
    "add adds added bug change changes changed feat fix fixed fixes give gives improve make makes "
    "after all always before better case cases code correctly currently every file function get "
    "gets issue method never new one other out problem properly return returns run same set test "
    "tests time up use used uses using value way work works";

const char vocabulary_asking[] = "explain how where why";

const char vocabulary_wishing[] = "can could expect expected like need should shouldn want";

const char vocabulary_adding[] = "add adds create implement introduce new";

const char vocabulary_reshaping[] = "delete deprecate drop move remove rename replace rid split";

const char vocabulary_rewriting[] =
    "amend backport cherry rebase reflog reset reword squash stash unpushed";

const char vocabulary_docs[] = "doc docs document documentation documented guide manual readme";

const char vocabulary_git[] =
    "amend backport bisect branch branches cherry commit commits diff "
    "git rebase reflog review squash stage staged stash uncommitted unstaged";

const char vocabulary_chinese[] =
    "修复=fix 修一下=fix 修改=change 改成=change 改为=change 改一下=change 添加=add 增加=add "
    "新增=add 加一个=add 加个=add 加上=add 实现=implement 支持=support 删除=remove,delete "
    "移除=remove 去掉=remove 重构=refactor 重命名=rename 改名=rename 优化=optimize 更新=update "
    "替换=replace 允许=allow 避免=avoid 崩溃=crash,panic 失败=fail 不对=wrong 不正确=wrong "
    "不生效=broken 报错=fail,error 错误=error 异常=exception 抛出=raise,throw 警告=warning "
    "弃用=deprecate 为什么=why 怎么=how 如何=how 哪里=where 在哪=where 解释=explain 我的=my "
    "我有=my 变基=rebase 提交=commit 分支=branch 暂存=staged 未提交=uncommitted 改动=my,changes "
    "审查=review 没推送=unpushed 未推送=unpushed 移到=move 挪到=move 删掉=remove 换成=replace "
    "测试=test 文档=doc 注释=comment 函数=function 方法=method 参数=param,arg 选项=option "
    "标志=flag 变量=variable 环境变量=env 常量=const 属性=attribute,property 字段=field "
    "类型=type 接口=interface,api 对象=object 模块=module 插件=plugin 中间件=middleware "
    "装饰器=decorator 回调=callback 钩子=hook 事件=event 配置=config 设置=setting 默认=default "
    "命令=command 子命令=subcommand 命令行=cli 帮助=help 用法=usage 补全=completion "
    "提示=prompt,hint 别名=alias 版本=version 输入=input 输出=output 打印=print "
    "显示=show,display 隐藏=hidden 颜色=color 样式=style 宽度=width 高度=height 长度=length "
    "大小=size 大小写=case,lower 缩进=indent 换行=newline,wrap 空格=space 空白=whitespace "
    "引号=quote 逗号=comma 斜杠=slash 括号=paren,bracket 转义=escape 前缀=prefix 后缀=suffix "
    "分隔符=separator 字符串=string 字符=char 字节=byte 数字=number 整数=int 浮点=float "
    "小数=decimal 负数=negative 布尔=bool 数组=array 列表=list 字典=dict 集合=set 元组=tuple "
    "枚举=enum 矩阵=matrix 为空=empty 空值=null,none 索引=index 范围=range 日期=date 时间=time "
    "时区=timezone 超时=timeout 过期=expire 重试=retry 延迟=delay 取消=cancel 请求=request "
    "响应=response 请求头=header 响应头=header 请求体=body 状态码=status 状态=state,status "
    "路由=route,router 重定向=redirect 跳转=redirect 代理=proxy 连接=connection 客户端=client "
    "服务器=server 服务端=server 端口=port 地址=address,url 域名=domain,host 链接=link "
    "查询=query 表单=form 上传=upload 下载=download 跨域=cors 会话=session 登录=login "
    "注册=register 认证=auth 权限=permission 密码=password 令牌=token 签名=signature "
    "证书=certificate 加密=encrypt 哈希=hash 用户=user 订单=order 支付=payment 价格=price "
    "邮件=mail 消息=message 通知=notification 数据库=database 事务=transaction 迁移=migration "
    "模型=model 缓存=cache 缓冲=buffer 队列=queue 线程=thread 进程=process 异步=async "
    "并发=concurrent 死锁=deadlock,lock 内存=memory 泄漏=leak 溢出=overflow 信号=signal "
    "文件=file 文件名=filename 目录=directory,dir 文件夹=folder,dir 路径=path 扩展名=extension "
    "读取=read 写入=write 保存=save 加载=load 导入=import 导出=export 打开=open 关闭=close "
    "启动=start 停止=stop 退出=exit 初始化=init 创建=create 复制=copy 合并=merge 拆分=split "
    "分割=split 截断=truncate 排序=sort 过滤=filter 搜索=search 查找=find 匹配=match 正则=regex "
    "通配符=wildcard,glob 比较=compare 重复=duplicate 忽略=ignore 跳过=skip 限制=limit 最大=max "
    "最小=min 计算=compute,calc 统计=count 分页=page 分组=group 嵌套=nested 递归=recursive "
    "循环=loop 继承=inherit 解析=parse 格式=format 编码=encode 解码=decode 序列化=serialize "
    "反序列化=deserialize 压缩=compress 转换=convert 校验=validate 验证=validate,verify "
    "检查=check 必填=required 可选=optional 绑定=bind 渲染=render 模板=template 编译=compile "
    "表达式=expression 上下文=context 日志=log 调试=debug 进度=progress 表格=table 按钮=button "
    "页面=page 组件=component 图片=image 标题=title 标签=tag,label 节点=node 元素=element "
    "返回=return 调用=call 发送=send 接收=receive 任务=task 修好=fix 修正=fix 解决=fix "
    "改进=improve 加入=add 提取=extract 抽取=extract 移动=move 移到=move 简化=simplify "
    "对不上=wrong 不一致=wrong,consistent 坏了=broken 失效=broken 没反应=broken 卡住=hang,block "
    "丢失=missing,lost 缺少=missing 未定义=undefined 不存在=exist,missing 找不到=found,missing "
    "无效=invalid 非法=invalid 未知=unknown 兼容=compat 性能=performance 回滚=rollback,revert "
    "撤销=undo,revert 变基=rebase 冲突=conflict 仓库=repository 历史=history 加法=add "
    "减法=subtract,sub 乘=multiply,mul 除法=divide,div 除以=divide,div 取模=mod 余数=remainder "
    "幂=power,pow 指数=exponent,exp 对数=log 平方根=sqrt 求和=sum 平均=mean,average 绝对值=abs "
    "取整=round 四舍五入=round 舍入=round 精度=precision 分数=fraction 有理数=rational 实数=real "
    "复数=complex,plural 无穷=infinity 零=zero 正数=positive 随机=random 概率=probability "
    "标量=scalar 向量=vector 张量=tensor 稀疏=sparse 稠密=dense 转置=transpose 维度=dimension "
    "形状=shape 多项式=polynomial,poly 方程=equation 求解=solve 积分=integral,integrate "
    "导数=derivative 求导=derivative,diff 化简=simplify 展开=expand 符号=symbol,sign "
    "运算符=operator 运算=operation 单位=unit 坐标=coordinate 距离=distance 角度=angle "
    "区间=interval 阈值=threshold 权重=weight 相似=similar 相等=equal 算法=algorithm "
    "父类=base,super 基类=base 子类=subclass 实例=instance 构造=constructor,init 静态=static "
    "私有=private 全局=global 局部=local 作用域=scope 命名空间=namespace 泛型=generic "
    "注解=annotation 结构体=struct 指针=pointer 引用=reference 闭包=closure 迭代=iterate,iter "
    "遍历=walk,iterate 生成器=generator 生成=generate 协程=coroutine 同步=sync 并行=parallel "
    "阻塞=block 等待=wait 定时=timer,schedule 调度=schedule 监听=listen 订阅=subscribe "
    "发布=publish,release 触发=trigger,emit 处理器=handler 处理函数=handler 拦截=intercept "
    "过滤器=filter 加载器=loader 控制器=controller 视图=view 服务=service 工厂=factory "
    "依赖=dependency 注入=inject 挂载=mount 环境=environment 沙箱=sandbox 宏=macro 语法=syntax "
    "词法=lexer 语句=statement 条件=condition 赋值=assign 关键字=keyword 字面量=literal "
    "占位符=placeholder 位置=position 偏移=offset 行号=lineno,line 堆栈=stack,traceback 栈=stack "
    "树=tree 链表=list 映射=map 切片=slice 键=key 名称=name 名字=name 描述=description "
    "说明=description 示例=example 内容=content 文本=text 单词=word 空行=blank,line 大写=upper "
    "小写=lower 首字母=capitalize 拼写=spelling 拼接=join,concat 对齐=align 填充=padding,fill "
    "乱码=encoding 字符集=charset 二进制=binary 十六进制=hex 顺序=order 倒序=reverse "
    "反转=reverse 去重=unique 唯一=unique 插入=insert 追加=append 覆盖=override,overwrite "
    "清空=clear 清除=clear 清理=cleanup 重置=reset 恢复=restore,recover 刷新=flush,refresh "
    "释放=release,free 克隆=clone 拷贝=copy 包含=include,contain 排除=exclude 启用=enable "
    "禁用=disable 关掉=disable 自定义=custom 自动=auto 严格=strict 互斥=exclusive,mutex "
    "必需=required 建议=suggest 选择=choice,select 确认=confirm 终端=terminal "
    "进度条=progress,bar 退出码=exit,code 临时=temp 符号链接=symlink 后台=background 分块=chunk "
    "批量=batch 限流=throttle,limit 协议=protocol 主机=host 网络=network 套接字=socket "
    "长连接=keepalive 头部=header 附件=attachment 授权=authorize 密钥=key,secret 解密=decrypt "
    "安全=safe,secure 账号=account 角色=role 记录=record 主键=primary,key 外键=foreign,key "
    "存储=storage,store 备份=backup 监控=monitor,metric 语言=language,locale 翻译=translate "
    "国际化=i18n,locale 货币=currency 金额=amount 库存=stock,inventory 商品=product 购物车=cart "
    "评论=comment 主题=theme 布局=layout 窗口=window 弹窗=modal,dialog 菜单=menu 导航=navigation "
    "滚动=scroll 点击=click 拖拽=drag 焦点=focus 键盘=keyboard 快捷键=shortcut 字体=font "
    "图标=icon 图表=chart 动画=animation 构建=build 打包=bundle,package 安装=install 部署=deploy "
    "断言=assert 能不能=could 能否=could 希望=want 我想=want 应该=should 应当=should 需要=need "
    "补上=add 补一=add 补充=add 改用=change";
